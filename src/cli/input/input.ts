import type { Buffer } from 'node:buffer'
import { createReadStream, existsSync, fstatSync, type ReadStream, type Stats, statSync } from 'node:fs'
import type { Place } from '../failure.js'
import type { Progress } from '../progress.js'
import type { Stdio } from '../terminal.js'
import { ByteReader } from './byte-reader.js'
import { isGzip } from './gzip.js'
import { LINE_ENDS, startText, utf8Text, withoutFinal } from './text.js'

/** Reads files and standard input, for one command. */
export class Input {
  /** Where the body that is being read lies, for the message of an error. */
  readonly place: Place = { start: 0 }
  /** Whether that body, or the file around it, is compressed. */
  isCompressed = false
  readonly #progress: Progress
  readonly #stdio: Stdio
  readonly #opened = new Set<ReadStream>()

  constructor(stdio: Stdio, progress: Progress) {
    this.#stdio = stdio
    this.#progress = progress
  }

  /** A file's bytes as they are. Fails at once if it is not there, and opens it at the first read. */
  bytes(path = '-'): AsyncGenerator<Buffer> {
    const stats = this.#stat(path)
    if (stats.isDirectory()) throw new Error(`${path}: is a directory`)
    // A bar would be drawn over what the user is typing.
    if (path === '-' && this.#stdio.stdin.isTTY) this.#progress.stop()
    this.#progress.total += stats.isFile() ? stats.size : Number.NaN
    return this.#read(path)
  }

  /** Whether the bytes come as another program sends them, so that the next may be long in coming. */
  isLive(path = '-'): boolean {
    return !this.#stat(path).isFile()
  }

  /** Standard input as an editor or a shell leaves it: without a BOM, or line ends at its very end. */
  async *typed(): AsyncGenerator<string> {
    const reader = new ByteReader(this.bytes())
    if (await isGzip(reader)) throw new Error('The input is compressed; pipe it through gunzip')
    await startText(reader)
    yield* utf8Text(withoutFinal(LINE_ENDS, reader.take()))
  }

  /** Lets go of the files that were not read to their end. */
  close(): void {
    for (const file of this.#opened) file.destroy()
  }

  #stat(path: string): Stats {
    if (/=|:\/\//.test(path) && !existsSync(path)) {
      throw new Error(`${path}: no such file; a form or an address goes to standard input, as from echo`)
    }
    return path === '-' ? fstatSync(this.#stdio.stdin.fd) : statSync(path)
  }

  async *#read(path: string): AsyncGenerator<Buffer> {
    const file = path === '-' ? undefined : createReadStream(path, { highWaterMark: 256 * 1024 })
    if (file) this.#opened.add(file)
    for await (const chunk of file ?? this.#stdio.stdin) {
      this.#progress.done += chunk.length
      yield chunk
    }
    if (file) this.#opened.delete(file)
  }
}
