const SLASH = 0x2f
const BACKSLASH = 0x5c

/** The last segment of the name that was sent, or `''` if that would name a folder. */
export function filenameOf(path: string): string {
  let start = path.length
  while (start > 0 && path.charCodeAt(start - 1) !== SLASH && path.charCodeAt(start - 1) !== BACKSLASH) start--
  const last = path.slice(start)
  return last === '.' || last === '..' ? '' : last
}
