import type { Readable } from 'node:stream'
import type { FileField } from '../index.js'
import type { Folder } from './output/folder.js'

/** What `decode` prints of a file. */
export interface FileRecord {
  filename: string
  /** What the sender gave as the filename, where that has folders in it. */
  path: string | undefined
  type: string
  size: number
  savedAs: string | undefined
}

/** Reads a file to its end, into the folder if there is one. */
export async function takeFile(file: FileField<Readable>, folder: Folder | undefined): Promise<FileRecord> {
  const { filename, path, type, stream } = file
  let size = 0
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of stream) {
      size += chunk.length
      yield chunk
    }
  }
  const savedAs = await folder?.save(filename, counted())
  if (!folder) for await (const _ of counted());
  return { filename, path: path === filename ? undefined : path, type, size, savedAs }
}
