// A file is written under a hidden name first, so that its real name never shows a part of it.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { sep } from 'node:path'
import { type Output, writeToDescriptor } from './write.js'

export interface Draft {
  path: string
  fd: number
}

const unfinished = new Set<string>()
let isWatching = false

/** Writes a draft in `folder`, and has `publish` give the content its real name. The draft is then removed. */
export async function throughDraft<Result>(
  output: Output,
  folder: string,
  publish: (draft: Draft) => Result,
  mode?: number,
): Promise<Result> {
  if (!isWatching) removeDraftsAtExit()
  const path = `${folder}${sep}.formtap-${randomUUID()}.part`
  const fd = open(path, folder, mode)
  unfinished.add(path)
  try {
    await writeToDescriptor(output, fd)
    return publish({ path, fd })
  } finally {
    fs.closeSync(fd)
    fs.rmSync(path, { force: true })
    unfinished.delete(path)
  }
}

function open(path: string, folder: string, mode: number | undefined): number {
  try {
    return fs.openSync(path, 'wx+', mode)
  } catch (error) {
    // The draft's name would mean nothing to the user.
    throw Object.assign(error as Error, { path: folder })
  }
}

function removeDraftsAtExit(): void {
  isWatching = true
  const remove = (): void => {
    for (const path of unfinished) fs.rmSync(path, { force: true })
  }
  process.once('exit', remove)
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, () => {
      remove()
      process.kill(process.pid, signal)
    })
  }
}

export function succeeds(attempt: () => void): boolean {
  try {
    attempt()
    return true
  } catch {
    return false
  }
}
