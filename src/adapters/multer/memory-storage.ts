import { Buffer } from 'node:buffer'
import type { File, StorageEngine } from './types.js'

/** The engines that `memoryStorage` has made. Without a `fileSize`, one request's files may have 256 MiB in those. */
export const inMemory: WeakSet<StorageEngine> = new WeakSet()

/** An engine that gives each file a `buffer`. */
export function memoryStorage(): StorageEngine {
  const engine: StorageEngine = {
    _handleFile(_req, { stream }, callback): void {
      const chunks: Buffer[] = []
      const join = (): void => {
        try {
          const buffer = Buffer.concat(chunks.splice(0))
          callback(null, { buffer, size: buffer.length })
        } catch (error) {
          // The file is more than a buffer can hold.
          callback(error)
        }
      }
      stream.on('data', (chunk: Buffer) => chunks.push(chunk))
      stream.on('end', join).on('error', callback)
    },
    _removeFile(_req, file: Partial<File>, callback): void {
      delete file.buffer
      callback(null)
    },
  }
  inMemory.add(engine)
  return engine
}
