// Decides whether a key adds to the last element of a `[]` or starts a new one, where `appends` is `'merge'`.
import { toSlot } from './branch.js'
import { type Child, KeyBranch, keyBranchIn } from './nodes.js'

/** The last element of a `[]`, if the rest of the path, from `level` on, belongs in it. */
export function openElement(
  list: KeyBranch,
  path: readonly string[],
  level: number,
  lastAppend: number,
): KeyBranch | false {
  const element = list.appended?.at(-1)
  return belongsIn(element, path, level, lastAppend) && (element as KeyBranch)
}

/** Whether the rest of a path names nothing that the element has. `lastAppend` is the level of the path's last `[]`. */
export function belongsIn(
  element: Child | undefined,
  path: readonly string[],
  level: number,
  lastAppend: number,
): boolean {
  if (!(element instanceof KeyBranch) || element.appended || path[level] === '' || level === path.length) return false
  // A path with a further `[]` appends to that inner list, so it cannot name an existing value.
  return lastAppend > level || !holds(element, path, level)
}

/** Whether there is something at the end of a path, which is followed from the segment `from` on. */
function holds(element: KeyBranch, path: readonly string[], from: number): boolean {
  let container: KeyBranch | undefined = element
  for (let level = from; container && level < path.length - 1; level++) {
    container = keyBranchIn(container.get(toSlot(path[level])))
  }
  return container?.get(toSlot(path[path.length - 1])) !== undefined
}
