import { Buffer } from 'node:buffer'
import { ByteBuffer } from '../core/bytes.js'
import { type FullLimits, NO_LIMITS } from '../core/options.js'
import type { HeadersLike } from '../request/message.js'
import { collect } from '../streams/collect.js'
import type { FormSource } from '../streams/options.js'

/** Frameworks limit a body's size and leave its parts alone. */
export function limitedTo(bodyBytes: number): FullLimits {
  return { ...NO_LIMITS, bodyBytes }
}

/** The whole body, decompressed but not decoded, for callbacks that want it so. */
export async function readBytes(source: FormSource, headers: HeadersLike, limit: number): Promise<Buffer> {
  const bytes = new ByteBuffer()
  const onBytes = (chunk: Uint8Array): void => bytes.append(chunk)
  await collect(source, { headers, limits: limitedTo(limit), only: [], strictText: false, onBytes })
  return Buffer.from(bytes.view())
}
