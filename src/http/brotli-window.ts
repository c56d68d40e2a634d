// A brotli stream's first four bits give its window (RFC 7932, section 9.1): a one, and then n for 2 ** (17 + n)
// bytes. Any other start means a window of 128 KiB at most.
const BASE_BITS = 17
/** A window is this much smaller than its power of two. */
const GAP = 16

function exponent([first]: Uint8Array): number {
  return first & 1 ? (first >> 1) & 7 : 0
}

export function brotliWindow(start: Uint8Array): number {
  return 2 ** (BASE_BITS + exponent(start))
}

/** The same start, with the smallest window that holds `output` bytes. Up to there it decodes to the same. */
export function withBrotliWindow(start: Uint8Array, output: number): Uint8Array {
  const needed = Math.max(1, Math.ceil(Math.log2(output + GAP + 1)) - BASE_BITS)
  if (needed >= exponent(start)) return start
  const narrowed = new Uint8Array(start)
  narrowed[0] = (start[0] & 0xf0) | (needed << 1) | 1
  return narrowed
}
