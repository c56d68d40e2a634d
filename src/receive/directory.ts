import { MiB } from '../core/limits.js'
import { openFile } from './disk-file.js'
import type { IncomingFile } from './incoming-file.js'
import type { Store } from './stores.js'

/** What the directory store adds to a file's record. */
export interface Saved {
  /** The file's path: a new random name in the directory. */
  savedAs: string
  /** Reads from there, for as long as that file is neither moved nor changed. */
  file: File
}

/** Each call of the file system is a trip to another thread, so bytes are written in batches of at least this many. */
const BATCH_BYTES = MiB

// Importing one of Node's modules runs all its lazy getters, which takes longer than loading this library.
const fs = process.getBuiltinModule('node:fs')
const { resolve, sep } = process.getBuiltinModule('node:path')
const { promisify } = process.getBuiltinModule('node:util')

// A descriptor costs far less than the `FileHandle` of `fs.promises`.
const open = promisify(fs.open)
const close = promisify(fs.close)
// Promisified as it is, `writev` would give an object on Node and a number on Deno.
const writev = promisify((descriptor: number, pieces: Uint8Array[], done: (error: unknown, bytes: number) => void) =>
  fs.writev(descriptor, pieces, done),
)

export function directoryStore(directory: string): Store<Saved> {
  const folder = resolve(directory)
  return {
    leastBytes: BATCH_BYTES,
    mostBytes: 2 * BATCH_BYTES,
    // With fewer, the threads that write small files fall asleep between them, and waking one is costly.
    mostFiles: 64,
    mayHang: false,
    save: (file) => save(file, folder),
    remove: ({ savedAs }) => remove(savedAs),
  }
}

async function save(file: IncomingFile, folder: string): Promise<Saved> {
  const savedAs = (folder.endsWith(sep) ? folder : folder + sep) + crypto.randomUUID()
  const path = file.isWhole ? savedAs : `${savedAs}.part`
  const descriptor = await create(path, folder)
  try {
    try {
      for (let isOver = false; !isOver; ) {
        const { pieces, isLast } = await file.read(BATCH_BYTES)
        await writeAll(descriptor, pieces)
        isOver = isLast
      }
    } finally {
      await close(descriptor)
    }
    if (path !== savedAs) await fs.promises.rename(path, savedAs)
    return { savedAs, file: await openFile(savedAs, file.record) }
  } catch (error) {
    await Promise.allSettled([remove(path), remove(savedAs)])
    throw error
  }
}

/** The folder is nearly always there, so it is made only once that has turned out otherwise. */
function create(path: string, folder: string): Promise<number> {
  return open(path, 'wx', 0o600).catch(async () => {
    await fs.promises.mkdir(folder, { recursive: true })
    return open(path, 'wx', 0o600)
  })
}

/** A write stops short when the disk fills, and only the next one says why. */
async function writeAll(descriptor: number, pieces: Uint8Array[]): Promise<void> {
  while (pieces.length > 0) {
    let bytesWritten = await writev(descriptor, pieces)
    while (pieces.length > 0 && pieces[0].length <= bytesWritten) bytesWritten -= (pieces.shift() as Uint8Array).length
    if (bytesWritten > 0) pieces[0] = pieces[0].subarray(bytesWritten)
  }
}

function remove(path: string): Promise<void> {
  return fs.promises.rm(path, { force: true })
}
