import { Buffer } from 'node:buffer'
import { createReadStream, fstatSync, statSync } from 'node:fs'
import type { Progress } from './progress.js'
import type { Stdio } from './terminal.js'

const BOM = Buffer.from('\uFEFF')
const QUESTION_MARK = 0x3f
const LINE_ENDS = Buffer.from('\r\n')
const BLANKS = Buffer.from('\r\n\t ')
/** Enough to see a BOM and what follows it. */
const HEAD_BYTES = 4

/** Reads files and standard input, for one command. */
export class Input {
  /** Bytes at the start of the file that were not data, which an error's offset has to include. */
  skipped = 0
  readonly #progress: Progress
  readonly #stdio: Stdio

  constructor(stdio: Stdio, progress: Progress) {
    this.#stdio = stdio
    this.#progress = progress
  }

  /** A file's bytes as they are. Fails at once if it is not there, and opens it at the first read. */
  bytes(path = '-'): AsyncGenerator<Buffer> {
    const stats = path === '-' ? fstatSync(this.#stdio.stdin.fd) : statSync(path)
    if (stats.isDirectory()) throw new Error(`${path}: is a directory`)
    // A bar would be drawn over what the user is typing.
    if (path === '-' && this.#stdio.stdin.isTTY) this.#progress.stop()
    this.#progress.total += stats.isFile() ? stats.size : Number.NaN
    return this.#read(path)
  }

  /** A file as an editor or a shell leaves it: without a BOM, or line ends at its very end. */
  typed(path?: string): AsyncGenerator<Buffer> {
    return withoutFinal(LINE_ENDS, this.#withoutLead(this.bytes(path), false))
  }

  /** The same, and without the `?` before or the blanks after, with which a query is often copied. */
  body(path?: string): AsyncGenerator<Buffer> {
    return withoutFinal(BLANKS, this.#withoutLead(this.bytes(path), true))
  }

  async *#read(path: string): AsyncGenerator<Buffer> {
    for await (const chunk of path === '-'
      ? this.#stdio.stdin
      : createReadStream(path, { highWaterMark: 256 * 1024 })) {
      this.#progress.done += chunk.length
      yield chunk
    }
  }

  async *#withoutLead(chunks: AsyncGenerator<Buffer>, isBody: boolean): AsyncGenerator<Buffer> {
    let head = Buffer.alloc(0)
    while (head.length < HEAD_BYTES) {
      const { done, value } = await chunks.next()
      if (done) break
      head = Buffer.concat([head, value])
    }
    if (/^(fffe|feff|00..00|..00..00)/.test(head.toString('hex', 0, HEAD_BYTES))) {
      throw new Error('byte 0: The input is UTF-16; save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8')
    }
    if (head.toString('hex', 0, 2) === '1f8b')
      throw new Error('byte 0: The input is compressed; pipe it through gunzip')
    if (head.subarray(0, BOM.length).equals(BOM)) this.skipped = BOM.length
    if (isBody && head[this.skipped] === QUESTION_MARK) this.skipped++
    yield head.subarray(this.skipped)
    yield* chunks
  }
}

async function* withoutFinal(trailing: Buffer, chunks: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  const held: Buffer[] = []
  for await (const chunk of chunks) {
    const end = chunk.findLastIndex((byte) => !trailing.includes(byte)) + 1
    if (end > 0) yield* [...held.splice(0), chunk.subarray(0, end)]
    if (end < chunk.length) held.push(chunk.subarray(end))
  }
}

/** The text of bytes that must be UTF-8. */
export async function* utf8Text(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
  const decode = (chunk?: Buffer): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined })
    } catch {
      throw new Error('The input is not UTF-8; if it is Latin-1, convert it with iconv -f LATIN1 -t UTF-8')
    }
  }
  for await (const chunk of chunks) yield decode(chunk)
  yield decode()
}
