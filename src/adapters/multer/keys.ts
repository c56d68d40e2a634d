/** A name, or an index in brackets. */
export type Step = string | number

export interface Place {
  path: Step[]
  /** Whether the key ends in `[]`. */
  list: boolean
}

const DIGITS = /^\d+$/

/**
 * Where multer puts a key's value. Unlike in `splitKey`, brackets may hold a `[`, `[]` may only come last, and a
 * name has to come first. Any other key is one name.
 */
export function placeOf(key: string): Place {
  let open = key.indexOf('[')
  if (open <= 0) return { path: [key], list: false }
  const path: Step[] = [key.slice(0, open)]
  while (key[open] === '[') {
    const close = key.indexOf(']', open)
    const isLast = close === key.length - 1
    if (close === open + 1 && isLast) return { path, list: true }
    if (close <= open + 1) break
    const name = key.slice(open + 1, close)
    path.push(DIGITS.test(name) ? Number(name) : name)
    if (isLast) return { path, list: false }
    open = close + 1
  }
  return { path: [key], list: false }
}
