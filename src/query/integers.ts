const SLAB = 2048
/** V8 keeps an array of up to this many integers on its own heap, which is faster still. */
const ON_HEAP = 16

let slab = new ArrayBuffer(0)
let used = SLAB

/** Zeroed integers. Short arrays share a slab, since memory of their own takes longer than a short parse. */
export function allocateIntegers(length: number): Int32Array {
  if (length <= ON_HEAP || length > SLAB / 2) return new Int32Array(length)
  if (used + length >= SLAB) {
    slab = new ArrayBuffer(4 * SLAB)
    used = 0
  }
  used += length
  return new Int32Array(slab, 4 * (used - length), length)
}
