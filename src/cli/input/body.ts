// Tells what an input is, and finds the form in it.
import { Buffer } from 'node:buffer'
import { Readable } from 'node:stream'
import type { Place } from '../failure.js'
import type { Flags } from '../flags.js'
import { enterAddress } from './address.js'
import { ByteReader, type Chunks, peekFirstKey } from './byte-reader.js'
import type { Input } from './input.js'
import { isMultipart, multipartHeaders, refuseChangedLineEnds } from './multipart.js'
import { oneLine } from './one-line.js'
import { readAhead } from './read-ahead.js'
import { announcedBody } from './request-body.js'
import { cutOff, isRequest, type RequestHeaders, readHead } from './request-head.js'
import { BLANKS, withoutFinal } from './text.js'

/** An object, a string or an array, but not a key in brackets such as `[0].name=`. */
const JSON_START = /^\s*(\{\s*["}]|"|\[\s*(["{[]|((-?\d[\d.eE+-]*|true|false|null)\s*)?(,|\]\s*$)))/

/** What `fields` and `collect` are given. */
export interface Body {
  chunks: Chunks
  /** Those of a saved request, or the Content-Type that a multipart body implies. */
  headers?: RequestHeaders
  /** Its number under `--lines`, from 1. */
  line?: number
}

/** The one body of a file, or with `--lines` one for each line. Each is read to its end before the next. */
export async function* readBodies(input: Input, path: string | undefined, flags: Flags): AsyncGenerator<Body> {
  const reader = flags.raw ? new ByteReader(input.bytes(path)) : await input.content(path)
  if (flags.lines) yield* bodiesOfLines(reader, flags, input.place)
  else if (flags.raw) yield { chunks: reader.take() }
  else {
    const body = await recognise(reader, flags, input.place)
    input.isCompressed ||= !/^(identity)?$/i.test(body.headers?.['content-encoding'] ?? '')
    yield { ...body, chunks: readAhead(body.chunks) }
  }
}

async function recognise(reader: ByteReader, flags: Flags, place: Place): Promise<Body> {
  await reader.skipBlanks()
  if (await isRequest(reader)) return savedRequest(reader, flags, place)
  const headers = await multipartHeaders(reader)
  if (headers) {
    await refuseChangedLineEnds(reader)
    place.start = reader.offset
    return { chunks: reader.take(), headers }
  }
  return { chunks: await formOrQuery(reader, place, (chunks) => oneLine(chunks, flags.base64 === true)) }
}

async function* bodiesOfLines(reader: ByteReader, flags: Flags, place: Place): AsyncGenerator<Body> {
  if (!flags.raw && (await multipartHeaders(reader)))
    throw new Error('The input is one multipart body; leave out --lines')
  for (let line = 1; (await reader.peek(1)) !== ''; line++) {
    place.line = line
    yield { line, chunks: flags.raw ? reader.takeLine() : await formOfLine(new ByteReader(reader.takeLine()), place) }
    await reader.skip('\r')
    await reader.skip('\n')
  }
  delete place.line
}

async function formOfLine(line: ByteReader, place: Place): Promise<Chunks> {
  await line.skipBlanks()
  return formOrQuery(line, place, (chunks) => withoutFinal(BLANKS, chunks))
}

async function formOrQuery(reader: ByteReader, place: Place, trim: (chunks: Chunks) => Chunks): Promise<Chunks> {
  await refuseJson(reader, '--raw reads it as a form all the same')
  const queryOf = await enterAddress(reader)
  if (!queryOf) {
    const start = await peekFirstKey(reader)
    // A body that is copied from a curl command or a log has quotes, which would end up in its first key and last value.
    if (/^(b?'|b")/.test(start)) throw new Error('The body starts with a quote; remove its quotes, or pass --raw')
    if (/^--.+\\r\\ncontent-/i.test(start)) {
      throw new Error('The multipart body has \\r\\n in place of its line ends, as in a log; save it byte for byte')
    }
    await reader.skip('?')
  }
  place.start = reader.offset
  const chunks = trim(reader.take())
  return queryOf ? queryOf(chunks) : chunks
}

/** The request's body, or its query if it has none. */
async function savedRequest(reader: ByteReader, flags: Flags, place: Place): Promise<Body> {
  const { isGet, query, queryStart, headers } = await readHead(reader)
  const isCompressed = 'content-encoding' in headers
  const hasParts = isMultipart(headers)
  let chunks = await announcedBody(reader, headers)
  // HTTP/2 needs no length, and a request that was written by hand seldom has one.
  if (!chunks && (await reader.skipBlanks())) {
    chunks = isCompressed || hasParts ? reader.take() : oneLine(reader.take(), flags.base64 === true)
  }
  if (!chunks) {
    if (!isGet && 'content-type' in headers && !('content-length' in headers)) throw cutOff('before its body')
    place.start = queryStart
    return { chunks: Readable.from([Buffer.from(query, 'latin1')]) }
  }
  place.start = undefined
  // In the library a header beats the option, but here the flag is the only way to correct a wrong one.
  if (flags.charset !== undefined && 'content-type' in headers) {
    headers['content-type'] = headers['content-type'].replace(/;\s*charset=[^;,]*/gi, '')
  }
  const body = new ByteReader(chunks)
  if (!isCompressed) await (hasParts ? refuseChangedLineEnds(body) : refuseJson(body, 'a tool such as jq reads it'))
  return { chunks: body.take(), headers }
}

async function refuseJson(reader: ByteReader, advice: string): Promise<void> {
  if (JSON_START.test(await peekFirstKey(reader))) throw new Error(`The body is JSON, not a form; ${advice}`)
}
