import fs from 'node:fs'
import { sep } from 'node:path'
import { succeeds, throughDraft } from './draft.js'
import { safeName } from './safe-name.js'
import type { Output } from './write.js'

/** The folder of `--files`. It gains only whole, new files. */
export class Folder {
  readonly #path: string
  /** The last number given to a name that was taken, so that many files of one name do not each start from 2. */
  readonly #numbers = new Map<string, number>()
  readonly #saved: string[] = []

  constructor(path: string) {
    fs.mkdirSync(path, { recursive: true })
    // Paths are not built with `join`, which would cancel a `..` against a folder that may be a link.
    this.#path = path.endsWith(sep) ? path.slice(0, -1) : path
  }

  /** Returns the new file's path. */
  async save(filename: string, bytes: Output): Promise<string> {
    const path = await throughDraft(bytes, this.#path, (draft) => this.#publish(draft.path, filename))
    this.#saved.push(path)
    return path
  }

  removeSaved(): void {
    for (const path of this.#saved) fs.rmSync(path, { force: true })
  }

  #publish(draft: string, filename: string): string {
    const { stem, extension } = safeName(filename)
    const name = stem + extension
    for (let number = (this.#numbers.get(name) ?? 0) + 1; ; number++) {
      const path = this.#path + sep + (number === 1 ? name : `${stem}-${number}${extension}`)
      if (number > 1) this.#numbers.set(name, number)
      // Unlike a rename, a hard link cannot replace a file that another program has just made.
      if (succeeds(() => fs.linkSync(draft, path))) return path
      if (fs.lstatSync(path, { throwIfNoEntry: false })) continue
      // The name is free, so this file system has no hard links.
      fs.renameSync(draft, path)
      return path
    }
  }
}
