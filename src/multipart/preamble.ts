import { Byte } from '../core/bytes.js'
import { invalidMultipart } from './faults.js'
import { SHORT_BYTES, type Span } from './span.js'

const BOM = [0xef, 0xbb, 0xbf]

/**
 * The search for the first boundary. Unlike the later ones it may follow a BOM or a bare LF. After other text on its
 * line it is an error, since passing over it would drop the first part in silence.
 */
export class Preamble {
  /** Two hyphens and the boundary. */
  readonly #wanted: string
  /** Where in the body a boundary may start: after the BOM, or after the last LF that a search stopped at. */
  #lineStart = 0

  constructor(boundary: string) {
    this.#wanted = `--${boundary}`
  }

  /** Where the next boundary starts; or else where the last bytes start, which are too few to hold one. */
  find(span: Span, from: number): number {
    const { bytes, offset } = span
    const wanted = this.#wanted
    let at = from
    if (offset + at === 0 && bytes[0] === BOM[0] && bytes[1] === BOM[1] && bytes[2] === BOM[2]) {
      at = this.#lineStart = BOM.length
    }
    while (at + wanted.length <= bytes.length) {
      const end = Math.min(bytes.length, at + SHORT_BYTES)
      const found = span.byteText(at, end).indexOf(wanted)
      at = found === -1 ? end - wanted.length + 1 : at + found
      if (at > from && bytes[at - 1] === Byte.LineFeed) this.#lineStart = offset + at
      if (found === -1) continue
      if (offset + at === this.#lineStart) break
      throw invalidMultipart('The first boundary has other text before it on its line', offset + at, 'unfinished')
    }
    return at
  }
}
