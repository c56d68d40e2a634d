// What `#platform` gives on Node, Bun and Deno. web.ts has the same names for browsers and Workers.
import { Buffer } from 'node:buffer'
import zlib from 'node:zlib'
import { TextDecoder as ExactDecoder } from '@exodus/bytes/encoding.js'
import type { Decompressor } from './web.js'

export type { Decompressor }

/** Node's own decoder misreads windows-1252, GBK, EUC-KR and Big5. */
export const CharsetDecoder: typeof TextDecoder = ExactDecoder

/** Buffer's search is memchr, ten times as fast as that of Uint8Array. */
export function includesByte(bytes: Uint8Array, byte: number): boolean {
  return Buffer.prototype.indexOf.call(bytes, byte) !== -1
}

/** Memory that is not cleared: only for bytes that are written before they are read, and never handed out. */
export function allocate(length: number): Uint8Array {
  return Buffer.allocUnsafe(length)
}

export const BYTES_PER_TURN: number = 512 * 1024

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve))
}

const FACTORIES = {
  gzip: 'createGunzip',
  deflate: 'createInflate',
  br: 'createBrotliDecompress',
  zstd: 'createZstdDecompress',
} as const

/** Throws if the runtime lacks the coding. */
export function createDecompressor(coding: keyof typeof FACTORIES): Decompressor {
  const stream = zlib[FACTORIES[coding] as 'createGunzip']({ chunkSize: 64 * 1024 })
  let written = 0
  return {
    output: outputOf(stream),
    write: (chunk: Uint8Array) =>
      new Promise((resolve, reject) => {
        written += chunk.length
        stream.write(chunk, (error) => {
          if (!error && stream.bytesWritten === written) return resolve()
          // zlib stops in silence at the end of its data, which would drop whatever follows.
          stream.end()
          reject(error ?? new Error('There are bytes after the end of the data'))
        })
      }),
    end: async () => void stream.end(),
    destroy: () => void stream.destroy(),
  }
}

async function* outputOf(stream: zlib.Gunzip): AsyncGenerator<Uint8Array> {
  try {
    yield* stream.iterator({ destroyOnReturn: false })
  } catch (error) {
    // The iterator leaves behind what was inflated before the error.
    if (stream.readableLength > 0) yield stream.read()
    throw error
  }
}
