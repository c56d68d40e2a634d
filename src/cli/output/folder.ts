import { closeSync, mkdirSync, openSync, rmSync } from 'node:fs'
import { sep } from 'node:path'
import { onInterrupt } from './interrupt.js'
import { safeName } from './safe-name.js'
import { type Output, writeToDescriptor } from './write.js'

/** The folder of `--files`. It gains only whole, new files. */
export class Folder {
  readonly #prefix: string
  readonly #stopWatching: () => void
  /** The last number given to a name that was taken, so that many files of one name do not each start from 2. */
  readonly #numbers = new Map<string, number>()
  /** The path of the file that is being written. */
  #partial: string | undefined
  #isClosed = false

  constructor(path: string) {
    mkdirSync(path, { recursive: true })
    // Not joined, which would cancel a `..` against a folder that may be a link.
    this.#prefix = path.endsWith(sep) ? path : path + sep
    this.#stopWatching = onInterrupt(() => this.#discardPartial())
  }

  /** Gives the new file's path. After a failure, `close` removes what was written of it. */
  async save(filename: string, bytes: Output): Promise<string> {
    // The input is still being read for a moment after the output has failed.
    if (this.#isClosed) throw new Error('The command has ended')
    const { path, fd } = this.#create(filename)
    this.#partial = path
    try {
      await writeToDescriptor(bytes, fd)
    } finally {
      closeSync(fd)
    }
    this.#partial = undefined
    return path
  }

  close(): void {
    this.#isClosed = true
    this.#stopWatching()
    this.#discardPartial()
  }

  #create(filename: string): { path: string; fd: number } {
    const { stem, extension } = safeName(filename)
    const name = stem + extension
    for (let number = (this.#numbers.get(name) ?? 0) + 1; ; number++) {
      const path = this.#prefix + (number === 1 ? name : `${stem}-${number}${extension}`)
      if (number > 1) this.#numbers.set(name, number)
      try {
        // This fails for any name that is there, even a link that leads nowhere.
        return { path, fd: openSync(path, 'wx') }
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
      }
    }
  }

  #discardPartial(): void {
    if (this.#partial !== undefined) rmSync(this.#partial, { force: true })
  }
}
