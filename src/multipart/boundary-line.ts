import { Byte } from '../core/bytes.js'
import { bareLineFeed, invalidMultipart } from './faults.js'
import type { Span } from './span.js'

/** What a line that starts with the boundary is, unless it begins a part. */
export const enum Line {
  Undecided = -1,
  Data = -2,
  Closing = -3,
}

/** Blanks after a boundary have to be held, since what follows them may make them data. */
const LONGEST_PADDING = 256

/** Reads the rest of a line that starts with the boundary. Returns where the next part begins, or a `Line`. */
export function readLine({ bytes, offset }: Span, from: number, last: boolean): number {
  const end = bytes.length
  if (from + 1 < end && bytes[from] === Byte.Return && bytes[from + 1] === Byte.LineFeed) return from + 2
  let at = from
  while (at < end && at < from + 2 && bytes[at] === Byte.Hyphen) at++
  const closes = at === from + 2
  if (at === from + 1) return at === end ? Line.Undecided : Line.Data
  for (; at < end && (bytes[at] === Byte.Space || bytes[at] === Byte.Tab); at++) {
    if (at - from > LONGEST_PADDING) throw invalidMultipart('A boundary is followed by too many blanks', offset + from)
  }
  const hasReturn = at < end && bytes[at] === Byte.Return
  if (hasReturn) at++
  if (at === end) return closes && last ? Line.Closing : Line.Undecided
  if (bytes[at] !== Byte.LineFeed) return Line.Data
  if (closes) return Line.Closing
  if (!hasReturn) throw bareLineFeed(offset + at)
  return at + 1
}
