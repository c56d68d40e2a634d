import { Buffer } from 'node:buffer'
import type { Chunk } from '../core/bytes.js'
import { type FullLimits, NO_LIMITS, STREAMING_LIMITS } from '../core/limits.js'
import type { DefaultLimits } from '../http/plan.js'

const LIMITS: FullLimits = { ...NO_LIMITS, inflateRatio: STREAMING_LIMITS.inflateRatio }

/** Frameworks limit a body's size and leave its parts alone. */
export const FRAMEWORK_LIMITS: DefaultLimits = { bare: LIMITS, http: LIMITS, compressed: LIMITS }

/** A preview's chunks as one, for the callbacks that want a body decompressed but not decoded. */
export function toBuffer(chunks: Chunk[]): Buffer {
  return Buffer.concat(chunks.map((chunk) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk)))
}
