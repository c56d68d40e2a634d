const OPEN = 0x5b
const CLOSE = 0x5d

/**
 * Splits a bracket key: `'rows[41][sku]'` gives `['rows', '41', 'sku']`, and `'tags[]'` gives `['tags', '']`.
 * A key whose brackets are unbalanced, nested or followed by other text is one segment, so nothing is lost.
 */
export function splitKey(key: string): string[] {
  let open = key.indexOf('[')
  if (open === -1) return [key]
  const path = [key.slice(0, open)]
  do {
    const close = segmentEnd(key, open + 1)
    if (close === -1) break
    path.push(key.slice(open + 1, close))
    open = close + 1
    if (open === key.length) return path
  } while (key.charCodeAt(open) === OPEN)
  return [key]
}

/** Whether all that the key has from `start` on is one segment and its `]`. */
export function isLastSegment(key: string, start: number): boolean {
  return start < key.length && segmentEnd(key, start) === key.length - 1
}

/** Where the `]` is that ends a segment, or -1 if a `[` or the end comes first. */
function segmentEnd(key: string, start: number): number {
  for (let at = start; at < key.length; at++) {
    const code = key.charCodeAt(at)
    if (code === CLOSE) return at
    if (code === OPEN) break
  }
  return -1
}
