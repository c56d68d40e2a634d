import { METHOD } from './address.js'
import { type ByteReader, PEEK_BYTES, peekFirstKey } from './byte-reader.js'

/** By names in lower case. A repeated header is a list with commas, as in HTTP. */
export type RequestHeaders = Record<string, string>

export interface RequestHead {
  /** Whether it is a GET or a HEAD, which is not meant to have a body. */
  isGet: boolean
  /** Where the query lies in the input. */
  queryStart: number
  /** As Latin-1 text, one character a byte. */
  query: string
  headers: RequestHeaders
}

const REQUEST_START = new RegExp(`^${METHOD}`)
/** Each part starts with a character that the one before cannot hold, so a line that does not match fails in linear time. */
const REQUEST_LINE = /^(\S+ [^ ?#]*)(?:\?([^ #]*))?(?:#[^ ]*)?( HTTP\/\d(?:\.\d)?)? *$/
const HEADER_LINE = /^([\w!#$%&'*+.^`|~-]+):(.*)$/s

export async function isRequest(reader: ByteReader): Promise<boolean> {
  return REQUEST_START.test(await peekFirstKey(reader))
}

export function cutOff(where: string): Error {
  return new Error(`The request is cut off ${where}`)
}

/** A line without its CRLF or LF. `isWhole` is false if the input ends before the line does. */
export async function readLine(reader: ByteReader): Promise<{ text: string; isWhole: boolean }> {
  const line = await reader.peekThrough(/\n/)
  if (line.length === PEEK_BYTES) throw headTooLarge()
  reader.advance(line.length)
  return { text: line.replace(/\r?\n?$/, ''), isWhole: line.endsWith('\n') }
}

function headTooLarge(): Error {
  return new Error(
    `The request has a line or headers of ${PEEK_BYTES} bytes or more; --lines reads a query of any size`,
  )
}

export async function readHead(reader: ByteReader): Promise<RequestHead> {
  const start = reader.offset
  const { text } = await readLine(reader)
  const match = REQUEST_LINE.exec(text)
  if (!match && /\r[\w-]+:/.test(text)) throw new Error('The lines of the request end in CR, not CRLF or LF')
  if (!match) throw new Error('The first line of the request is cut off, or not like POST /path HTTP/1.1')
  const [, methodAndPath, query = '', version] = match
  const { headers, isWhole } = await readHeaders(reader)
  // A request that was written by hand may lack the version, but then only a header shows that the line is whole.
  if (!version && Object.keys(headers).length === 0) throw cutOff('in its first line, which has no HTTP version')
  const isGet = /^(GET|HEAD) /.test(text)
  // A GET is often copied without the empty line at its end, and its query is whole by then.
  if (!isWhole && !isGet) throw cutOff('before the empty line that ends its headers')
  return { isGet, queryStart: start + methodAndPath.length + '?'.length, query, headers }
}

/** Reads up to an empty line. `isWhole` says whether there was one. */
export async function readHeaders(reader: ByteReader): Promise<{ headers: RequestHeaders; isWhole: boolean }> {
  const start = reader.offset
  const headers: RequestHeaders = Object.create(null)
  let name: string | undefined
  for (;;) {
    const lineStart = reader.offset
    if (lineStart - start > PEEK_BYTES) throw headTooLarge()
    const { text: line, isWhole } = await readLine(reader)
    if (line.trim() === '') return { headers, isWhole }
    if (name !== undefined && /^[ \t]/.test(line)) {
      headers[name] += ` ${line.trim()}`
      continue
    }
    const [, sentName, value] = HEADER_LINE.exec(line) ?? []
    if (value === undefined) {
      if (/^[\w-]+$/.test(line) && !(await reader.skipBlanks())) throw cutOff('in its headers')
      const advice = 'an empty line ends the headers, and --lines reads one request line after another'
      throw new Error(`byte ${lineStart}: The request has a line that is not a header; ${advice}`)
    }
    name = sentName.toLowerCase()
    headers[name] = name in headers ? `${headers[name]}, ${value.trim()}` : value.trim()
  }
}
