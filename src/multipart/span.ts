import { byteString } from '#platform'
import type { Charset } from '../text/charset.js'

/** A substring keeps its parent alive, so this also bounds what one kept field can pin. */
const WINDOW_BYTES = 1024
export const SHORT_BYTES: number = WINDOW_BYTES / 2
const HIGH_BITS = 0x80808080 | 0

/** Bytes that are being parsed. Names and values are cut from one string for many, which is far faster than one each. */
export class Span {
  readonly bytes: Uint8Array
  readonly view: DataView
  /** Where in the body the bytes start. */
  readonly offset: number
  /** Whether a view of them may be kept. */
  readonly lasting: boolean
  /** The bytes from `windowStart` to `windowEnd`, one character each. */
  #window = ''
  #windowStart = 0
  #windowEnd = 0

  constructor(bytes: Uint8Array, offset: number, lasting: boolean) {
    this.bytes = bytes
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    this.offset = offset
    this.lasting = lasting
  }

  /** As `Charset.toText`. No call asks for bytes before those of the last. */
  text(from: number, to: number, charset: Charset, strict: boolean): string | undefined {
    if (to - from > SHORT_BYTES || !charset.keepsAscii || !this.#isAscii(from, to)) {
      return charset.toText(this.bytes.subarray(from, to), strict)
    }
    return this.byteText(from, to)
  }

  /** One character for each of up to `SHORT_BYTES` bytes. */
  byteText(from: number, to: number): string {
    if (to > this.#windowEnd) {
      this.#windowStart = from
      this.#windowEnd = Math.min(from + WINDOW_BYTES, this.bytes.length)
      this.#window = byteString(this.bytes, from, this.#windowEnd)
    }
    return this.#window.slice(from - this.#windowStart, to - this.#windowStart)
  }

  #isAscii(from: number, to: number): boolean {
    const { view } = this
    let bits = 0
    let at = from
    for (; at + 4 <= to; at += 4) bits |= view.getInt32(at, true)
    for (; at < to; at++) bits |= view.getUint8(at)
    return (bits & HIGH_BITS) === 0
  }
}
