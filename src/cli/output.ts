import { randomUUID } from 'node:crypto'
import { chmodSync, createWriteStream, openSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { Chunk } from '../core/bytes.js'

export type Output = AsyncIterable<Chunk>

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

export async function print(output: Output | string[], stdout: NodeJS.WriteStream): Promise<void> {
  // Caught here, so that what came before an error is still written.
  let failure: { error: unknown } | undefined
  async function* upToFailure(): AsyncGenerator<Chunk> {
    try {
      yield* output
    } catch (error) {
      failure = { error }
    }
  }
  await pipeline(upToFailure, stdout)
  if (failure) throw failure.error
}

/** Writes beside the file and renames, so that the file is either whole or as it was. */
export async function save(output: Output, path: string): Promise<void> {
  const existing = statSync(path, { throwIfNoEntry: false })
  // A device or a pipe must be written to, not replaced.
  if (existing && !existing.isFile()) return pipeline(output, createWriteStream(path))

  const target = existing ? realpathSync(path) : path
  const draft = join(dirname(target), `.formtap-${randomUUID()}`)
  const discard = (): void => rmSync(draft, { force: true })
  const interrupted = (signal: NodeJS.Signals): void => {
    discard()
    process.kill(process.pid, signal)
  }
  for (const signal of SIGNALS) process.once(signal, interrupted)
  try {
    const fd = openSync(draft, 'wx', existing?.mode)
    if (existing) chmodSync(draft, existing.mode)
    await pipeline(output, createWriteStream(draft, { fd, highWaterMark: 1024 * 1024 }))
    renameSync(draft, target)
  } catch (error) {
    discard()
    if ((error as NodeJS.ErrnoException).path === draft) Object.assign(error as object, { path })
    throw error
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupted)
  }
}
