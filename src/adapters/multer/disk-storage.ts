import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Request } from 'express'
import { MiB } from '../../core/limits.js'
import { MulterError } from './errors.js'
import { guard } from './guard.js'
import type { File, StorageEngine } from './types.js'

// Importing it would run all its lazy getters, which takes longer than loading this library.
const fs = process.getBuiltinModule('node:fs')

type Chooser = (req: Request, file: File, callback: (error: Error | null, choice: string) => void) => void
type Callback = Parameters<StorageEngine['_handleFile']>[2]

export interface DiskStorageOptions {
  /** A folder, which is made at once, or a function that chooses one which exists. Default: the temporary folder. */
  destination?: string | Chooser | undefined
  /** Chooses the name in that folder. Default: 32 random hex digits. */
  filename?(req: Request, file: File, callback: (error: Error | null, filename: string) => void): void
  /** Syncs each file to the device before it counts as stored. Default: `false`. */
  flush?: boolean | undefined
}

const randomName: Chooser = (_req, _file, callback) =>
  callback(null, process.getBuiltinModule('node:crypto').randomBytes(16).toString('hex'))

/**
 * `getDestination` and `getFilename` have multer's names, because programs that wrap the engine call or replace them.
 */
class DiskStorage implements StorageEngine {
  getDestination: Chooser
  getFilename: Chooser
  flush: boolean

  constructor({ destination, filename, flush }: DiskStorageOptions) {
    if (typeof destination === 'string') fs.mkdirSync(destination, { recursive: true })
    this.getDestination =
      typeof destination === 'function' ? destination : (_req, _file, done) => done(null, destination ?? tmpdir())
    this.getFilename = filename || randomName
    this.flush = Boolean(flush)
  }

  _handleFile(req: Request, file: File, callback: Callback): void {
    const ask = (chooser: Chooser, then: (choice: string) => void): void => {
      const answer = (error: unknown, choice: string): void =>
        error ? callback(error) : guard(() => then(choice), callback)
      guard(() => chooser.call(this, req, file, answer), callback)
    }
    ask(this.getDestination, (destination) =>
      ask(this.getFilename, (filename) => write(file, destination, filename, this.flush, callback)),
    )
  }

  _removeFile(_req: Request, file: Partial<File>, callback: (error: Error | null) => void): void {
    const { path } = file
    delete file.destination
    delete file.filename
    delete file.path
    fs.unlink(path as string, callback)
  }
}

/** Calls back once the descriptor is closed, and after a failure once the partial file is gone. */
function write(file: File, destination: string, filename: string, flush: boolean, callback: Callback): void {
  const { stream } = file
  // The upload has failed already, and opening the path would empty any existing file of that name.
  if (stream.destroyed || ('truncated' in stream && stream.truncated)) throw new MulterError('STREAM_DESTROYED')
  const path = join(destination, filename)
  const output = fs.createWriteStream(path, { flush, highWaterMark: MiB })
  let isMade = false
  let failure: unknown
  const fail = (error: unknown): void => {
    failure ??= error
    output.destroy()
  }
  file.path = path
  output.on('error', fail).on('open', () => {
    isMade = true
  })
  output.on('close', () => {
    if (failure === undefined) return callback(null, { destination, filename, path, size: output.bytesWritten })
    delete (file as Partial<File>).path
    if (isMade) fs.unlink(path, () => callback(failure))
    else callback(failure)
  })
  // `pipeline` takes longer to set up than a small file does to write.
  stream.on('error', fail).on('close', () => stream.readableEnded || fail(new MulterError('STREAM_DESTROYED')))
  stream.pipe(output)
}

/** An engine that writes each file to disk, and gives it a `destination`, a `filename` and a `path`. */
export function diskStorage(options?: DiskStorageOptions): StorageEngine {
  return new DiskStorage(options ?? {})
}
