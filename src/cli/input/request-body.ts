// Where the body of a saved request ends. Node's own parser would refuse LF line ends and "HTTP/2" in text.
import type { Buffer } from 'node:buffer'
import { quote } from '../../core/errors.js'
import type { ByteReader, Chunks } from './byte-reader.js'
import { cutOff, type RequestHeaders, readHeaders, readLine } from './request-head.js'

const CHUNK_SIZE = /^([\da-f]{1,12})[ \t]*(;|$)/i

/** The body as the headers delimit it, or `undefined` if they announce none. It tidies their Content-Length too. */
export async function announcedBody(reader: ByteReader, headers: RequestHeaders): Promise<Chunks | undefined> {
  const coding = headers['transfer-encoding']?.toLowerCase() ?? 'identity'
  if (coding === 'chunked') {
    delete headers['content-length']
    return chunkedBody(reader)
  }
  if (coding !== 'identity') throw new Error(`The Transfer-Encoding ${quote(coding)} is not supported`)

  const declared = headers['content-length']
  if (declared === undefined) return undefined
  const length = /^(\d+)(?:, *\1)*$/.exec(declared)?.[1]
  if (length === undefined) throw new Error(`The Content-Length ${quote(declared)} is not a number`)
  headers['content-length'] = length
  if (Number(length) > 0) return countedBody(reader, Number(length))
  await expectEnd(reader, 'its Content-Length of 0')
  return undefined
}

async function* countedBody(reader: ByteReader, length: number): AsyncGenerator<Buffer> {
  const start = reader.offset
  yield* reader.take(length)
  const found = reader.offset - start
  if (found < length) throw cutOff(`after ${found} of the ${length} bytes that its Content-Length announces`)
  await expectEnd(reader, `its Content-Length of ${length}`)
}

async function* chunkedBody(reader: ByteReader): AsyncGenerator<Buffer> {
  for (;;) {
    const size = Number.parseInt((await readChunkLine(reader, CHUNK_SIZE))[1], 16)
    if (size === 0) break
    yield* reader.take(size)
    await readChunkLine(reader, /^$/)
  }
  await readHeaders(reader)
  await expectEnd(reader, 'its last chunk')
}

async function readChunkLine(reader: ByteReader, pattern: RegExp): Promise<RegExpExecArray> {
  const start = reader.offset
  const { text, isWhole } = await readLine(reader)
  if (!isWhole) throw cutOff('before its last chunk')
  const match = pattern.exec(text)
  if (match) return match
  const advice = 'if the body was saved in one piece, remove the Transfer-Encoding header'
  throw new Error(`byte ${start}: The request's chunks do not fit their sizes; ${advice}`)
}

/** An editor's final line end may follow. Anything else may be the rest of the form. */
async function expectEnd(reader: ByteReader, end: string): Promise<void> {
  if (!(await reader.skipBlanks())) return
  throw new Error(`byte ${reader.offset}: The request goes on after ${end}; it was edited, or a second one follows`)
}
