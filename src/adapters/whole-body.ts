import { Buffer } from 'node:buffer'
import type { Chunk } from '../core/bytes.js'
import { NO_LIMITS, STREAMING_LIMITS } from '../core/limits.js'
import type { DefaultLimits } from '../http/plan.js'
import { always } from '../read/default-limits.js'

/** Frameworks limit a body's size and leave its parts alone. */
export const FRAMEWORK_LIMITS: DefaultLimits = always({ ...NO_LIMITS, inflateRatio: STREAMING_LIMITS.inflateRatio })

/** A lookahead's chunks as one, for the callbacks that want a body decompressed but not decoded. */
export function toBuffer(chunks: Chunk[]): Buffer {
  return Buffer.concat(chunks.map((chunk) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk)))
}
