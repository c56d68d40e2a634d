import type { Buffer } from 'node:buffer'
import { pipeline } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { ignore } from '../../core/errors.js'
import type { ByteReader, Chunks } from './byte-reader.js'

export async function isGzip(reader: ByteReader): Promise<boolean> {
  return (await reader.peek(2)) === '\x1F\x8B'
}

export async function* gunzipped(chunks: Chunks): AsyncGenerator<Buffer> {
  try {
    // An error reaches the loop through the last stream.
    yield* pipeline(chunks, createGunzip({ chunkSize: 256 * 1024 }), ignore)
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    throw code?.startsWith('Z_') ? new Error(`The input is not whole, valid gzip data: ${message}`) : error
  }
}
