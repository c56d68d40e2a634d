import { ByteBuffer, type Chunk } from '../core/bytes.js'
import { NO_LIMITS, READ_RULES, Settings } from '../core/options.js'
import { Tokenizer } from './tokenizer.js'

/**
 * Looks for the field that names a body's charset. That field may stand anywhere, so the body up to it
 * is held, to be parsed once the charset is known.
 */
export class CharsetSearch {
  /** The field's value, once it has been found. */
  label: string | undefined
  readonly #tokenizer: Tokenizer
  readonly #held: (ByteBuffer | string)[] = []

  constructor(name: string, settings: Settings) {
    const { spaceAsPlus, strictEscapes, keyBytes, valueBytes, fields, bodyBytes } = settings
    const options = {
      spaceAsPlus,
      strictEscapes,
      only: [name],
      limits: { keyBytes, valueBytes, fields, bodyBytes },
    }
    const field = (_key: string, value: string): void => {
      if (value !== '') this.label ??= value
    }
    this.#tokenizer = new Tokenizer({ field }, new Settings(options, READ_RULES, NO_LIMITS))
  }

  /** Holds the chunk, and says whether the search is over. */
  write(chunk: Chunk, last: boolean): boolean {
    this.#hold(chunk)
    try {
      if (last) this.#tokenizer.end(chunk)
      else this.#tokenizer.write(chunk)
    } catch (error) {
      // Past the field, the real parse finds this fault again, or an earlier one.
      if (this.label === undefined) throw error
    }
    return last || this.label !== undefined
  }

  /** The body so far. */
  takeChunks(): Chunk[] {
    return this.#held.splice(0).map((part) => (typeof part === 'string' ? part : part.view()))
  }

  #hold(chunk: Chunk): void {
    if (typeof chunk === 'string') this.#held.push(chunk)
    else {
      if (typeof this.#held.at(-1) !== 'object') this.#held.push(new ByteBuffer())
      ;(this.#held.at(-1) as ByteBuffer).append(chunk)
    }
  }
}
