import type { Buffer } from 'node:buffer'
import { createReadStream, existsSync, fstatSync, statSync } from 'node:fs'
import { pipeline } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { ignore } from '../../core/errors.js'
import type { Place } from '../failure.js'
import type { Progress } from '../progress.js'
import type { Stdio } from '../terminal.js'
import { ByteReader, type Chunks } from './byte-reader.js'
import { LINE_ENDS, startText, utf8Text, withoutFinal } from './text.js'

const CHUNK_BYTES = 256 * 1024
const GZIP_START = '\x1F\x8B'

/** Reads files and standard input, for one command. */
export class Input {
  /** Where the body that is being read lies, for the message of an error. */
  readonly place: Place = { start: 0 }
  /** Whether that body, or the file around it, is compressed. */
  isCompressed = false
  readonly #stdin: Stdio['stdin']
  readonly #progress: Progress

  constructor(stdin: Stdio['stdin'], progress: Progress) {
    this.#stdin = stdin
    this.#progress = progress
  }

  /** A file's bytes as they are. Fails at once if it is not there, and opens it at the first read. */
  bytes(path = '-'): Chunks {
    if (/=|:\/\//.test(path) && !existsSync(path)) {
      throw new Error(`${path}: no such file; a form or an address goes to standard input, as from echo`)
    }
    const stats = path === '-' ? fstatSync(this.#stdin.fd) : statSync(path)
    if (stats.isDirectory()) throw new Error(`${path}: is a directory`)
    // A bar would be drawn over what the user is typing.
    if (path === '-' && this.#stdin.isTTY) this.#progress.stop()
    this.#progress.total += stats.isFile() ? stats.size : Number.NaN
    return this.#read(path)
  }

  /** A file's content: gunzipped if need be, and without a BOM. */
  async content(path?: string): Promise<ByteReader> {
    let reader = new ByteReader(this.bytes(path))
    this.isCompressed = (await reader.peek(GZIP_START.length)) === GZIP_START
    if (this.isCompressed) reader = new ByteReader(gunzipped(reader.take()))
    await startText(reader)
    return reader
  }

  /** Standard input as text, without the line ends that an editor or a shell leaves at its very end. */
  async *text(): AsyncGenerator<string> {
    yield* utf8Text(withoutFinal(LINE_ENDS, (await this.content()).take()))
  }

  async *#read(path: string): AsyncGenerator<Buffer> {
    for await (const chunk of path === '-' ? this.#stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
      this.#progress.done += chunk.length
      yield chunk
    }
  }
}

async function* gunzipped(chunks: Chunks): AsyncGenerator<Buffer> {
  try {
    // An error reaches the loop through the last stream.
    yield* pipeline(chunks, createGunzip({ chunkSize: CHUNK_BYTES }), ignore)
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    throw code?.startsWith('Z_') ? new Error(`The input is not whole, valid gzip data: ${message}`) : error
  }
}
