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
  for (let at = open + 1; at < key.length; at++) {
    const code = key.charCodeAt(at)
    if (code === OPEN) break
    if (code !== CLOSE) continue
    path.push(key.slice(open + 1, at))
    open = ++at
    if (at === key.length) return path
    if (key.charCodeAt(at) !== OPEN) break
  }
  return [key]
}
