import { ByteBuffer, type Chunk } from '../core/bytes.js'
import { bodyTooLarge } from '../core/errors.js'
import { CharsetSearch } from '../format/charset-search.js'
import type { TextOptions } from '../format/options.js'
import type { Plan } from '../http/plan.js'
import { createTokenizer } from './formats.js'

/** The chunks that are to be parsed, and their charset if a field has named it. */
interface Previewed {
  chunks: Chunk[]
  charset: string | undefined
}

/** Sees the whole body before it is parsed, with the value of each field that was looked for. */
type Inspect = (chunks: Chunk[], values: (string | undefined)[]) => Previewed

/**
 * Holds a body back from the tokenizer while it looks for the fields that may name its charset. It lets go when it has
 * found them, or with `inspect` only at the body's end.
 */
export class Preview {
  /** Bytes are gathered, so that memory follows their number and not that of the chunks. */
  readonly #held: (ByteBuffer | string)[] = []
  readonly #searches: (CharsetSearch | undefined)[]
  readonly #inspect: Inspect | undefined
  readonly #limit: number
  #length = 0

  constructor(plan: Plan, options: TextOptions, names: (string | undefined)[], inspect?: Inspect) {
    this.#searches = names.map((name) =>
      name === undefined
        ? undefined
        : new CharsetSearch(name, options, plan.limits, (...args) => createTokenizer(...args, plan, false)),
    )
    this.#inspect = inspect
    this.#limit = plan.limits.bodyBytes
  }

  /** Takes a chunk, and gives all of them back once it has seen enough. */
  write(chunk: Chunk, last: boolean): Previewed | undefined {
    const isFound = this.#searches.map((search) => search?.write(chunk, last)).every(Boolean)
    this.#length += chunk.length
    if (this.#length > this.#limit) throw bodyTooLarge(this.#limit)
    const held = this.#held
    if (typeof chunk === 'string') held.push(chunk)
    else {
      if (typeof held.at(-1) !== 'object') held.push(new ByteBuffer())
      ;(held.at(-1) as ByteBuffer).append(chunk)
    }
    if (this.#inspect ? !last : !isFound) return undefined
    const chunks = held.map((part) => (typeof part === 'string' ? part : part.view()))
    const values = this.#searches.map((search) => search?.label)
    return this.#inspect?.(chunks, values) ?? { chunks, charset: values[0] }
  }
}
