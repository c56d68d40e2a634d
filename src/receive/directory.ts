import type { Readable } from 'node:stream'
import { ignore } from '../core/errors.js'
import { MiB } from '../core/limits.js'
import type { FileField } from '../read/options.js'
import type { Store } from './store.js'

/** What the directory store adds to a file's record. */
export interface Saved {
  /** The file's path: a new random name in the directory. */
  savedAs: string
  /** Reads from there, for as long as that file is neither moved nor changed. */
  file: File
}

export function directoryStore(directory: string): Store<Readable, Saved> {
  // Loaded here, so that a program which stores nothing does not wait for them at start-up.
  const fs = process.getBuiltinModule('node:fs')
  const { resolve } = process.getBuiltinModule('node:path')
  const { finished, pipeline } = process.getBuiltinModule('node:stream/promises')
  const remove = ({ savedAs }: { savedAs: string }): Promise<void> => fs.promises.rm(savedAs, { force: true })
  let made: Promise<unknown> | undefined

  async function save({ stream, filename, type }: FileField<Readable>): Promise<Saved> {
    made ??= fs.promises.mkdir(directory, { recursive: true })
    await made
    const savedAs = resolve(directory, crypto.randomUUID())
    const output = fs.createWriteStream(savedAs, { flags: 'wx', mode: 0o600, highWaterMark: MiB })
    try {
      await pipeline(stream, output)
      return { savedAs, file: new File([await fs.openAsBlob(savedAs)], filename, { type }) }
    } catch (error) {
      // Until it has closed, the file may be open, or yet to be made.
      await finished(output).catch(ignore)
      await remove({ savedAs })
      throw error
    }
  }
  return { save, remove }
}
