import type { Run } from '../format/tokenizer.js'
import { Mark } from './marks.js'

/**
 * Fields that fit in this many bytes are made into one string and cut from it, which is far faster than a
 * string each. A substring keeps its parent alive, so this also bounds what one kept field can pin.
 */
export const RUN_BYTES = 1023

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
