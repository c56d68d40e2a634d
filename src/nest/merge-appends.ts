// Decides whether a key goes on with the last element of a `[]`, where `appends` is `'merge'`.
import { toSlot } from './branch.js'
import { type Child, Container, containerIn } from './containers.js'

/** The last element of a `[]`, if the rest of the path, from `level` on, belongs in it. */
export function openElement(
  list: Container,
  path: readonly string[],
  level: number,
  lastAppend: number,
): Container | false {
  const element = list.appended?.at(-1)
  return belongsIn(element, path, level, lastAppend) && (element as Container)
}

/** Whether the rest of a path repeats nothing in an element. `lastAppend` is the level of the path's last `[]`. */
export function belongsIn(
  element: Child | undefined,
  path: readonly string[],
  level: number,
  lastAppend: number,
): boolean {
  if (!(element instanceof Container) || element.appended || path[level] === '' || level === path.length) return false
  // A path with a further `[]` adds to that list, and so repeats nothing.
  return lastAppend > level || !holds(element, path, level)
}

/** Whether there is something at the end of a path, which is followed from the segment `from` on. */
function holds(element: Container, path: readonly string[], from: number): boolean {
  let container: Container | undefined = element
  for (let level = from; container && level < path.length - 1; level++) {
    container = containerIn(container.get(toSlot(path[level])))
  }
  return container?.get(toSlot(path[path.length - 1])) !== undefined
}
