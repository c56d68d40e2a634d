import { Buffer } from 'node:buffer'
import { Byte } from '../../core/bytes.js'

export type Chunks = AsyncIterable<Buffer>

/** The most that is held in order to see what an input is, or to read one line of a request's head. */
export const PEEK_BYTES: number = 1024 * 1024
/** A search turns only this many bytes into text at first, since what it looks for is usually near. */
const STEP_BYTES = 128

/** Reads chunks as one run of bytes, and can look ahead. No result depends on where the chunks were cut. */
export class ByteReader {
  /** How many bytes have been taken. */
  offset = 0
  readonly #chunks: AsyncIterator<Buffer>
  #held: Buffer = Buffer.alloc(0)

  constructor(chunks: Chunks) {
    this.#chunks = chunks[Symbol.asyncIterator]()
  }

  /** The next bytes as Latin-1 text, without taking them. Fewer only at the end. */
  async peek(length: number): Promise<string> {
    while (this.#held.length < length && (await this.#fill()));
    return this.#held.toString('latin1', 0, length)
  }

  /** The same, up to and with the first character that `stop` matches, or else `PEEK_BYTES` of them. */
  async peekThrough(stop: RegExp): Promise<string> {
    let text = ''
    while (text.length < PEEK_BYTES && (text.length < this.#held.length || (await this.#fill()))) {
      const end = Math.min(PEEK_BYTES, 2 * text.length + STEP_BYTES)
      const more = this.#held.toString('latin1', text.length, end)
      const at = more.search(stop)
      if (at !== -1) return text + more.slice(0, at + 1)
      text += more
    }
    return text
  }

  /** Takes bytes that have been peeked at. */
  advance(length: number): Buffer {
    const taken = this.#held.subarray(0, length)
    this.#held = this.#held.subarray(length)
    this.offset += taken.length
    return taken
  }

  /** Skips `expected` if it comes next. */
  async skip(expected: string): Promise<void> {
    if ((await this.peek(expected.length)) === expected) this.advance(expected.length)
  }

  /** Skips to the first character that `stop` matches, and says whether there is one. */
  async skipTo(stop: RegExp): Promise<boolean> {
    while (this.#held.length > 0 || (await this.#fill())) {
      const text = this.#held.toString('latin1', 0, STEP_BYTES)
      const at = text.search(stop)
      this.advance(at === -1 ? text.length : at)
      if (at !== -1) return true
    }
    return false
  }

  /** Skips blanks and line ends, and says whether anything follows them. */
  skipBlanks(): Promise<boolean> {
    return this.skipTo(/[^ \t\r\n]/)
  }

  /** Takes `length` bytes, or as many as are left. */
  async *take(length = Infinity): AsyncGenerator<Buffer> {
    const end = this.offset + length
    while (this.offset < end && (this.#held.length > 0 || (await this.#fill()))) yield this.advance(end - this.offset)
  }

  /** Takes the bytes before the next CR or LF. */
  async *takeLine(): AsyncGenerator<Buffer> {
    while (this.#held.length > 0 || (await this.#fill())) {
      const end = indexOfEither(this.#held, Byte.LineFeed, Byte.Return)
      yield this.advance(end === -1 ? Infinity : end)
      if (end !== -1) return
    }
  }

  /** Holds at least one more byte, unless there is none. */
  async #fill(): Promise<boolean> {
    for (;;) {
      const { done, value } = await this.#chunks.next()
      if (done) return false
      if (value.length === 0) continue
      this.#held = this.#held.length === 0 ? value : Buffer.concat([this.#held, value])
      return true
    }
  }
}

/** The text up to the end of a form's first key. An input is recognised by this alone, since a sender may pause after it. */
export function peekFirstKey(reader: ByteReader): Promise<string> {
  return reader.peekThrough(/[=&]/)
}

export function indexOfEither(bytes: Buffer, one: number, other: number): number {
  const first = bytes.indexOf(one)
  const earlier = (first === -1 ? bytes : bytes.subarray(0, first)).indexOf(other)
  return earlier === -1 ? first : earlier
}

export function hasLineEnd(bytes: Buffer): boolean {
  return indexOfEither(bytes, Byte.LineFeed, Byte.Return) !== -1
}
