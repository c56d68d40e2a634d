// V8 allocates a thousand slots for an array or object with the key 1000. One that has ever had a huge index is stored
// as a hash table instead, so these functions add such an index and delete it again.

const HIGHEST_ARRAY_INDEX = 2 ** 32 - 2

/** The object must not have a member at the highest index, since that would be deleted. */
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
