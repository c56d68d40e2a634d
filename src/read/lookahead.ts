import { ByteBuffer, type Chunk } from '../core/bytes.js'
import { bodyTooLarge } from '../core/errors.js'
import { CharsetSearch } from '../format/charset-search.js'
import type { TextOptions } from '../format/options.js'
import type { Plan } from '../http/plan.js'
import { createTokenizer } from './formats.js'

/**
 * Is given the start of a body, or all of it, before that is parsed. Once it has seen enough, it gives the chunks to
 * parse, and the charset if it has found one.
 */
export type Lookahead = (chunk: Chunk, last: boolean) => { chunks: Chunk[]; charset: string | undefined } | undefined

/** The chunks that a lookahead has had, in as few pieces as can be. */
export class HeldChunks {
  readonly #parts: (ByteBuffer | string)[] = []
  readonly #limit: number
  #length = 0

  constructor({ limits }: Plan) {
    this.#limit = limits.bodyBytes
  }

  add(chunk: Chunk): void {
    this.#length += chunk.length
    if (this.#length > this.#limit) throw bodyTooLarge(this.#limit)
    if (typeof chunk === 'string') this.#parts.push(chunk)
    else {
      if (typeof this.#parts.at(-1) !== 'object') this.#parts.push(new ByteBuffer())
      ;(this.#parts.at(-1) as ByteBuffer).append(chunk)
    }
  }

  get chunks(): Chunk[] {
    return this.#parts.map((part) => (typeof part === 'string' ? part : part.view()))
  }
}

export function searchForCharset(name: string, options: TextOptions, plan: Plan): CharsetSearch {
  return new CharsetSearch(name, options, plan.limits, (...args) => createTokenizer(...args, plan, false))
}

/** Holds a body up to the field that names its charset. */
export function untilCharsetField(name: string, options: TextOptions, plan: Plan): Lookahead {
  const search = searchForCharset(name, options, plan)
  const held = new HeldChunks(plan)
  return (chunk, last) => {
    const isOver = search.write(chunk, last)
    held.add(chunk)
    return isOver ? { chunks: held.chunks, charset: search.label } : undefined
  }
}
