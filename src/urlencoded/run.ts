import { Mark } from './marks.js'

/**
 * Fields that fit in this many bytes are made into one string and cut from it, which is far faster than a
 * string each. A substring keeps its parent alive, so this also bounds what one kept field can pin.
 */
export const RUN_BYTES = 1023

/** Whole fields as one text, with their separators. The marks last only while the run is being delivered. */
export interface Run {
  text: string
  /** From `from` to `to`, a row apart: where a segment's key ends, and next to that where the segment ends. */
  marks: Int32Array
  from: number
  to: number
  /** The mark at which the text starts. */
  origin: number
}

/** Delivers a run's fields as strings, and returns how many there were. */
export function cutRun(
  { text, marks, from, to, origin }: Run,
  handlers: { field?(key: string, value: string): void },
): number {
  let fields = 0
  for (let at = from, start = 0; at < to; at += Mark.Row) {
    const keyEnd = marks[at] - origin
    const end = marks[at + 1] - origin
    if (end > start) {
      fields++
      handlers.field?.(text.slice(start, keyEnd), text.slice(keyEnd + 1, end))
    }
    start = end + 1
  }
  return fields
}
