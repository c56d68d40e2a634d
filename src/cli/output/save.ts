import { Buffer } from 'node:buffer'
import fs, { type Stats } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname } from 'node:path'
import { type Draft, succeeds, throughDraft } from './draft.js'
import type { Output } from './write.js'

const ANY_WRITE_BIT = 0o222
const PRIVATE = 0o600
const COPY_BYTES = 1024 * 1024

/** Writes a draft first, so that the file is either whole or as it was. */
export async function saveWhole(output: Output, path: string, existing: Stats | undefined): Promise<void> {
  if (!existing) return throughDraft(output, dirname(path), (draft) => fs.renameSync(draft.path, path))
  // The access check alone would let root through.
  if ((existing.mode & ANY_WRITE_BIT) === 0) throw new Error(`${path}: is read-only`)
  fs.accessSync(path, fs.constants.W_OK)
  const isFolderWritable = succeeds(() => fs.accessSync(dirname(path), fs.constants.W_OK))
  const publish = (draft: Draft): void => {
    if (!isFolderWritable || !replace(path, existing, draft)) overwrite(path, draft.fd)
  }
  return throughDraft(output, isFolderWritable ? dirname(path) : tmpdir(), publish, PRIVATE)
}

/** Renames the draft, unless the file would lose its other names or its owner by that, or is a mount point. */
function replace(path: string, { nlink, uid, gid, mode }: Stats, draft: Draft): boolean {
  if (nlink > 1) return false
  return succeeds(() => {
    fs.fchownSync(draft.fd, uid, gid)
    fs.fchmodSync(draft.fd, mode)
    fs.renameSync(draft.path, path)
  })
}

/** Copies the draft into the file itself. It is synchronous, so a signal is not handled until the file is whole. */
function overwrite(path: string, draft: number): void {
  const file = fs.openSync(path, fs.constants.O_WRONLY)
  try {
    const [oldSize, newSize] = [fs.fstatSync(file).size, fs.fstatSync(draft).size]
    // The part that needs new room goes first, so that a full disk shows before an old byte has changed.
    try {
      copyRange(draft, file, oldSize, newSize)
    } catch (error) {
      fs.ftruncateSync(file, oldSize)
      throw error
    }
    copyRange(draft, file, 0, Math.min(oldSize, newSize))
    fs.ftruncateSync(file, newSize)
  } finally {
    fs.closeSync(file)
  }
}

function copyRange(from: number, to: number, start: number, end: number): void {
  const block = Buffer.allocUnsafe(COPY_BYTES)
  for (let at = start; at < end; ) {
    const length = fs.readSync(from, block, 0, Math.min(block.length, end - at), at)
    if (length === 0) throw new Error('The draft of the output was cut short by another program')
    at += fs.writeSync(to, block, 0, length, at)
  }
}
