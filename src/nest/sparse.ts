// V8 gives an array or object with the key 1000 a thousand slots, unless it has once had a huge index.

const HIGHEST_ARRAY_INDEX = 2 ** 32 - 2

/** For an object that does not have the highest index. */
export function makeSparse(object: Record<number, unknown>): void {
  object[HIGHEST_ARRAY_INDEX] = 0
  delete object[HIGHEST_ARRAY_INDEX]
}

/** A long array is left alone, since this takes time by its length. V8 makes that sparse by itself. */
export function makeArraySparse(array: unknown[]): void {
  const { length } = array
  if (length > 1024) return
  makeSparse(array)
  array.length = length
}
