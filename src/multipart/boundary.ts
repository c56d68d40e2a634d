// The search for a delimiter: CRLF, two hyphens and the boundary.
import { skipTo } from '#platform'
import { Byte } from '../core/bytes.js'
import { invalidMultipart } from './faults.js'

/** RFC 2046 allows 70 characters, and some senders use more. A delimiter's offsets have to fit in a byte. */
const LONGEST_BOUNDARY = 200

export function checkBoundary(boundary: string | undefined): string {
  if (!boundary) {
    const advice = 'with FormData, let fetch set the Content-Type'
    throw invalidMultipart('The Content-Type has no boundary parameter', undefined, 'no-boundary', advice)
  }
  if (boundary.length <= LONGEST_BOUNDARY && /^[ -~]+$/.test(boundary)) return boundary
  throw invalidMultipart(`The boundary is not up to ${LONGEST_BOUNDARY} characters of printable ASCII`)
}

const HASH_BITS = 14
/** After so many false leads the bytes are full of near-copies, which the platform's search passes sooner. */
const MOST_LEADS = 32

// All bodies share these tables: V8 runs the loops faster on constants, and a small form need not allocate its own.
const DELIMITER = new DataView(new ArrayBuffer(256))
/** For the hash of four bytes, one more than their last offset in the delimiter; or 0. */
const OFFSETS = new Uint8Array(1 << HASH_BITS)
/** For such an entry, the one before it that has the same hash. */
const EARLIER = new Uint8Array(256)

const hash = (view: DataView, at: number): number => Math.imul(view.getInt32(at, true), 0x9e3779b1) >>> (32 - HASH_BITS)

/** One body's delimiter. */
export class Delimiter {
  /** The one that is in the tables. */
  static #loaded: Delimiter | undefined

  readonly length: number
  readonly boundary: string

  constructor(boundary: string) {
    this.length = boundary.length + 4
    this.boundary = boundary
  }

  /**
   * Where the first one from `from` on starts, be it whole or cut short by `end`; otherwise `end`. It looks at four
   * bytes in each stretch of nearly a delimiter's length, so every delimiter has one such sample in it. No step depends
   * on the one before, which lets the processor overlap them. The time is linear: a delimiter has its only CR at its
   * start, so no two candidates agree for long over the same bytes.
   */
  find(view: DataView, from: number, end: number): number {
    if (Delimiter.#loaded !== this) this.#load()
    const { length } = this
    const stride = length - 3
    const lastWord = DELIMITER.getInt32(length - 4, true)
    let misses = 0
    let leads = 0
    for (let at = (from + stride - 1) | 0; at <= end - 4; at = (at + stride) | 0) {
      let entry = OFFSETS[hash(view, at)]
      misses = entry === 0 ? (misses + 1) | 0 : 0
      if (misses > 1) at = lastMiss(view, at, stride, end)
      for (; entry !== 0; entry = EARLIER[entry]) {
        const last = (at + stride - entry) | 0
        if (last > end - 4 || view.getInt32(last, true) !== lastWord) continue
        if (isWhole(view, last + 4 - length, length)) return last + 4 - length
      }
      if (misses === 0 && ++leads === MOST_LEADS) at = lastBefore(view, at, length, end)
    }
    for (let start = Math.max(from, end - length + 1); start < end; start++) {
      if (view.getUint8(start) === Byte.Return && agrees(view, start, 1, end - start)) return start
    }
    return end
  }

  /** Whether the bytes from `from` on are, for as long as they last, this without its CRLF. */
  startsBare(view: DataView, from: number, end: number): boolean {
    if (view.getUint8(from) !== Byte.Hyphen) return false
    if (Delimiter.#loaded !== this) this.#load()
    return agrees(view, from - 2, 2, Math.min(this.length, end - from + 2))
  }

  #load(): void {
    const { boundary } = this
    for (let at = (Delimiter.#loaded?.length ?? 0) - 4; at >= 0; at--) OFFSETS[hash(DELIMITER, at)] = 0
    Delimiter.#loaded = this
    DELIMITER.setInt32(0, Byte.Return | (Byte.LineFeed << 8) | (Byte.Hyphen << 16) | (Byte.Hyphen << 24), true)
    for (let at = 0; at < boundary.length; at++) DELIMITER.setUint8(4 + at, boundary.charCodeAt(at))
    for (let at = 0; at + 4 <= this.length; at++) {
      const slot = hash(DELIMITER, at)
      EARLIER[at + 1] = OFFSETS[slot]
      OFFSETS[slot] = at + 1
    }
  }
}

/** Passes over the samples after `from` that are in no delimiter, four a step, and returns the last that it has. */
function lastMiss(view: DataView, from: number, stride: number, end: number): number {
  const last = (end - 4 - 4 * stride) | 0
  let at = from
  while (at <= last) {
    const next = (at + 4 * stride) | 0
    const near = OFFSETS[hash(view, (at + stride) | 0)] | OFFSETS[hash(view, (at + 2 * stride) | 0)]
    if ((near | OFFSETS[hash(view, (next - stride) | 0)] | OFFSETS[hash(view, next)]) !== 0) break
    at = next
  }
  return at
}

/** The last place, from `from` on, that the platform knows to be before any whole delimiter. */
function lastBefore(view: DataView, from: number, length: number, end: number): number {
  const bytes = new Uint8Array(view.buffer, view.byteOffset, end)
  return skipTo(bytes, new Uint8Array(DELIMITER.buffer, 0, length), from + 1) - 1
}

/** The last four bytes have been compared already. */
function isWhole(view: DataView, start: number, length: number): boolean {
  for (let at = 0; at < length - 4; at += 4) {
    if (view.getInt32(start + at, true) !== DELIMITER.getInt32(at, true)) return false
  }
  return true
}

function agrees(view: DataView, start: number, from: number, to: number): boolean {
  for (let at = from; at < to; at++) if (view.getUint8(start + at) !== DELIMITER.getUint8(at)) return false
  return true
}
