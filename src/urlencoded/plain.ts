// Text with nothing to decode needs no scan, and the platform's searches pass over it sooner.
import { indexOfByte } from '#platform'
import { Byte } from '../core/bytes.js'
import { Mark } from './marks.js'

/** Below this length, three native searches cost more than the scan that they might save. */
export const PLAIN_BYTES = 512

/** Finds the long stretches of one chunk in which a value has nothing to decode. No byte is searched twice. */
export class PlainSearch {
  readonly #bytes: Uint8Array
  /** Where each of these bytes comes next, as far as is known. */
  #ampersand = -1
  #percent = -1
  #plus = -1

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes
  }

  /** Where the stretch that starts at `from` ends; `from` itself if it is short. In a `raw` one only `&` counts. */
  endFrom(from: number, raw: boolean): number {
    const least = from + PLAIN_BYTES
    if (!raw) {
      // Escapes come first, since a value that has any mostly has one soon.
      if (this.#percent < from) this.#percent = this.#find(Byte.Percent, from)
      if (this.#percent < least) return from
    }
    if (this.#ampersand < from) this.#ampersand = this.#find(Byte.Ampersand, from)
    if (this.#ampersand < least) return from
    if (raw) return this.#ampersand
    if (this.#plus < from) this.#plus = this.#find(Byte.Plus, from)
    return this.#plus < least ? from : Math.min(this.#ampersand, this.#percent, this.#plus)
  }

  #find(byte: Byte, from: number): number {
    const at = indexOfByte(this.#bytes, byte, from)
    return at === -1 ? this.#bytes.length : at
  }
}

/** Leaves the same marks as a scan, for a whole text of ASCII with nothing to decode. It returns the last row. */
export function markPlain(text: string, marks: Int32Array): number {
  let equals = -1
  marks[Mark.InputEnd] = -1
  for (let row = Mark.Row, start = 0; ; row += Mark.Row) {
    const ampersand = text.indexOf('&', start)
    const end = ampersand === -1 ? text.length : ampersand
    if (equals < start) equals = text.indexOf('=', start)
    if (equals === -1) equals = text.length
    const keyEnd = Math.min(equals, end)
    marks[row + Mark.KeyEnd] = marks[row + Mark.TextKeyEnd] = marks[row + Mark.InputKeyEnd] = keyEnd
    marks[row + Mark.End] = marks[row + Mark.TextEnd] = marks[row + Mark.InputEnd] = end
    if (ampersand === -1) return row
    start = end + 1
  }
}
