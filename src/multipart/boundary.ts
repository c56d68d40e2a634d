// The search for a delimiter: CRLF, two hyphens and the boundary.
import { Byte } from '../core/bytes.js'
import { invalidMultipart } from './faults.js'

/** RFC 2046 allows 70 characters, and some senders use more. A delimiter's offsets have to fit in a byte. */
const LONGEST_BOUNDARY = 200

export function checkBoundary(boundary: string | undefined): string {
  if (!boundary) {
    const advice = 'with FormData, let fetch set the Content-Type'
    throw invalidMultipart('The Content-Type has no boundary parameter', undefined, advice)
  }
  if (boundary.length <= LONGEST_BOUNDARY && /^[ -~]+$/.test(boundary)) return boundary
  throw invalidMultipart(`The boundary is not up to ${LONGEST_BOUNDARY} characters of printable ASCII`)
}

const HASH_BITS = 14

// All bodies share these tables: V8 runs the loops faster on constants, and a small form need not allocate its own.
const DELIMITER = new DataView(new ArrayBuffer(256))
/** For the hash of four bytes, one more than their last offset in the delimiter; or 0. */
const OFFSETS = new Uint8Array(1 << HASH_BITS)
/** For such an entry, the one before it that has the same hash. */
const EARLIER = new Uint8Array(256)

/** The boundary that is in the tables, and the length of its delimiter. */
let loaded = ''
let loadedLength = 0

const hash = (word: number): number => Math.imul(word, 0x9e3779b1) >>> (32 - HASH_BITS)

export function delimiterLength(boundary: string): number {
  return boundary.length + 4
}

function load(boundary: string): void {
  for (let at = 0; at + 4 <= loadedLength; at++) OFFSETS[hash(DELIMITER.getInt32(at, true))] = 0
  loaded = boundary
  loadedLength = delimiterLength(boundary)
  DELIMITER.setInt32(0, Byte.Return | (Byte.LineFeed << 8) | (Byte.Hyphen << 16) | (Byte.Hyphen << 24), true)
  for (let at = 0; at < boundary.length; at++) DELIMITER.setUint8(4 + at, boundary.charCodeAt(at))
  for (let at = 0; at + 4 <= loadedLength; at++) {
    const slot = hash(DELIMITER.getInt32(at, true))
    EARLIER[at + 1] = OFFSETS[slot]
    OFFSETS[slot] = at + 1
  }
}

/**
 * Where the first delimiter from `from` on starts, be it whole or cut short by `end`; otherwise `end`. It looks at
 * four bytes in each stretch of nearly a delimiter's length, so every delimiter has one such sample in it. No step
 * depends on the one before, which lets the processor overlap them. The time is linear: a delimiter has its only CR
 * at its start, so no two candidates agree for long over the same bytes.
 */
export function findDelimiter(boundary: string, view: DataView, from: number, end: number): number {
  if (boundary !== loaded) load(boundary)
  const length = delimiterLength(boundary)
  const stride = length - 3
  for (let at = (from + stride - 1) | 0; at <= end - 4; at = (at + stride) | 0) {
    for (let entry = OFFSETS[hash(view.getInt32(at, true))]; entry !== 0; entry = EARLIER[entry]) {
      const start = (at + 1 - entry) | 0
      if (start + length <= end && isWhole(view, start, length)) return start
    }
  }
  for (let start = Math.max(from, end - length + 1); start < end; start++) {
    if (view.getUint8(start) === Byte.Return && agrees(view, start, 1, end - start)) return start
  }
  return end
}

/** Whether the bytes from `from` on are, for as long as they last, a delimiter without its CRLF. */
export function startsWithBoundary(boundary: string, view: DataView, from: number, end: number): boolean {
  if (boundary !== loaded) load(boundary)
  return agrees(view, from - 2, 2, Math.min(loadedLength, end - from + 2))
}

function isWhole(view: DataView, start: number, length: number): boolean {
  if (view.getInt32(start + length - 4, true) !== DELIMITER.getInt32(length - 4, true)) return false
  for (let at = 0; at < length - 4; at += 4) {
    if (view.getInt32(start + at, true) !== DELIMITER.getInt32(at, true)) return false
  }
  return true
}

function agrees(view: DataView, start: number, from: number, to: number): boolean {
  for (let at = from; at < to; at++) if (view.getUint8(start + at) !== DELIMITER.getUint8(at)) return false
  return true
}
