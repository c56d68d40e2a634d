import type { Chunk } from '../core/bytes.js'
import type { FullLimits } from '../core/limits.js'
import type { TextOptions } from './options.js'
import { Settings } from './settings.js'
import type { FormatTokenizer, Handlers } from './tokenizer.js'

/** Looks for the field that names a body's charset. It may stand anywhere, and counts only if it has a value. */
export class CharsetSearch {
  /** The field's value, once it has been found. */
  label: string | undefined
  readonly #tokenizer: FormatTokenizer

  constructor(
    name: string,
    { spaceAsPlus, strictEscapes }: TextOptions,
    limits: FullLimits,
    createTokenizer: (handlers: Handlers, settings: Settings) => FormatTokenizer,
  ) {
    const field = (_key: string, value: string): void => {
      if (value !== '') this.label ??= value
    }
    this.#tokenizer = createTokenizer({ field }, new Settings({ spaceAsPlus, strictEscapes, only: [name] }, limits))
  }

  /** Says whether the search is over. */
  write(chunk: Chunk, last: boolean): boolean {
    if (this.label !== undefined) return true
    try {
      this.#tokenizer.write(chunk)
      if (last) this.#tokenizer.end()
    } catch (error) {
      // Past the field, the real parse finds this fault again, or an earlier one.
      if (this.label === undefined) throw error
    }
    return last || this.label !== undefined
  }
}
