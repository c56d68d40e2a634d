/** The last segment of the name that was sent, or `''` if that would name a folder. */
export function filenameOf(path: string): string {
  let start = path.length
  while (start > 0 && path[start - 1] !== '/' && path[start - 1] !== '\\') start--
  const last = path.slice(start)
  return last === '.' || last === '..' ? '' : last
}
