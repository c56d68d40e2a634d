// Recognises a multipart body by its first lines.
import { MULTIPART_TYPE, readContentType } from '../../http/headers.js'
import type { ByteReader } from './byte-reader.js'
import type { RequestHeaders } from './request-head.js'

/** Room for a line end and the name of a header. */
const HEADER_START_BYTES = 40
/** The colon of an address on the next line does not make it a header. */
const FIRST_PART = /^--([ -~]*[!-~])[ \t]*(?:\r*\n|\r)[\w-]+[ \t]*:(?!\/\/)/
/** A form without fields is only its closing boundary. */
const NO_PARTS = /^--([^\s=]+)--\r\n\s*$/

export function isMultipart(headers: RequestHeaders | undefined): boolean {
  const contentType = headers?.['content-type']
  return contentType !== undefined && readContentType(contentType).type === MULTIPART_TYPE
}

/** If a multipart body comes next, the headers that it was sent with. */
export async function multipartHeaders(reader: ByteReader): Promise<RequestHeaders | undefined> {
  const line = await peekBoundaryLine(reader)
  if (line === undefined) return undefined
  const start = await reader.peek(line.length + HEADER_START_BYTES)
  const boundary = (FIRST_PART.exec(start) ?? NO_PARTS.exec(start))?.[1]
  if (boundary === undefined) return undefined
  return { 'content-type': `${MULTIPART_TYPE}; boundary="${boundary.replace(/["\\]/g, '\\$&')}"` }
}

/** Comes before parsing, since a request that has lost its CRs would otherwise be reported as cut off. */
export async function refuseChangedLineEnds(reader: ByteReader): Promise<void> {
  const line = await peekBoundaryLine(reader)
  if (line === undefined) return
  const end = (await reader.peek(line.length + 2)).slice(line.length)
  if (end === '\r\n' || end === '\r') return
  const found = end[0] === '\n' ? 'LF' : end === '\r\r' ? 'CR CR LF' : 'CR'
  throw new Error(
    `The lines of the multipart body end in ${found}, not CRLF; an editor, Git or a copy as text changed them, ` +
      'and may have changed its files too, so save it again byte for byte',
  )
}

/** The first line without its end, if it may be a boundary. An `&` shows a urlencoded body without waiting for more. */
async function peekBoundaryLine(reader: ByteReader): Promise<string | undefined> {
  if ((await reader.peek(2)) !== '--') return undefined
  const text = await reader.peekThrough(/[&\r\n]/)
  return /[\r\n]$/.test(text) ? text.slice(0, -1) : undefined
}
