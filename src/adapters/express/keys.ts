import { type Slot, toSlot } from '../../nest/branch.js'
import { tooDeep } from '../../nest/guards.js'
import { splitKey } from '../../nest/split-key.js'

/** Where a key puts its values. With `list`, even one value goes in an array. */
interface Place {
  path: Slot[]
  list: boolean
}

/** Deeper than this, the recursion that builds a body could overflow the stack. */
const DEEPEST = 1000

/** Reads a key as body-parser does. At depth 0, brackets count only if they enclose the whole key. */
export function placeOf(key: string, depth: number): Place {
  const segments = depth === 0 ? unwrap(key) : split(key)
  const levels = segments.length - 1
  if (depth > 0 && levels > Math.min(depth, DEEPEST)) throw tooDeep(key, Math.min(depth, DEEPEST))

  const path: Slot[] = segments[0] === '' ? [] : [toSlot(segments[0])]
  for (let level = 1; level <= levels; level++) {
    if (segments[level] !== '') path.push(toSlot(segments[level]))
    // `[]` stands for the first element, but adds no level before another `[]` or an index.
    else if (level < levels && segments[level + 1] !== '' && typeof toSlot(segments[level + 1]) === 'string') {
      path.push(0)
    }
  }
  return { path, list: levels > 0 && segments[levels] === '' }
}

function unwrap(key: string): string[] {
  return key.startsWith('[') && key.endsWith(']') ? ['', key.slice(1, -1)] : [key]
}

/** Where `splitKey` gives up, body-parser balances brackets, and ignores text that is outside them. */
function split(key: string): string[] {
  const segments = splitKey(key)
  if (segments.length > 1 || !key.includes('[')) return segments
  let start = key.indexOf('[')
  let open = 0
  segments[0] = key.slice(0, start)
  for (let at = start; at < key.length; at++) {
    if (key[at] === '[' && open++ === 0) start = at
    else if (key[at] === ']' && open > 0 && --open === 0) segments.push(key.slice(start + 1, at))
  }
  if (open > 0) segments.push(key.slice(start))
  return segments
}
