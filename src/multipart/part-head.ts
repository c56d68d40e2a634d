import { parse } from 'content-type'
import { REPLACEMENT } from '../core/charset.js'
import { FormError, quote } from '../core/errors.js'
import { invalidText } from '../core/faults.js'
import type { Settings } from '../core/settings.js'
import type { FileInfo } from '../core/tokenizer.js'
import { readDisposition } from './disposition.js'
import { invalidMultipart } from './faults.js'
import { filenameOf } from './filename.js'
import type { Span } from './span.js'

/** What a part's headers say, and how many bytes they have with their blank line. */
export interface PartHead {
  key: string
  file: FileInfo | undefined
  charset: string | undefined
  isBase64: boolean
  length: number
}

const BEFORE_NAME = 'Content-Disposition: form-data; name="'.length
const BEFORE_FILENAME = '"; filename="'.length
const AFTER_NAME = '"\r\n\r\n'.length
const USUAL_TEXT = /Content-Disposition: form-data; name="[^"\\%\r\n]*"\r\n\r\n/y
const USUAL_FILE =
  /Content-Disposition: form-data; name="([^"\\%\r\n]*)"; filename="([^"\\%\r\n]*)"\r\nContent-Type: ([a-z\d.+-]+\/[a-z\d.+-]+)\r\n\r\n/y
/** What is not one counts as absent, as RFC 2045 advises. */
const MEDIA_TYPE = /^[\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+$/
/** Room for nearly every head. */
const USUAL_BYTES = 200

/**
 * Nearly every head is spelled exactly as browsers spell it, with nothing to unescape. Recognising that takes a
 * tenth of the time of parsing it. Anything else, and anything at fault, is left to `readHead`. So is a name
 * that is not text, which may decode differently by itself than within its head.
 */
export function recogniseHead(span: Span, at: number, { charset }: Settings): PartHead | undefined {
  if (!charset.keepsAscii) return undefined
  span.cover(at, at + USUAL_BYTES)
  const { window, windowStart } = span
  const name = at + BEFORE_NAME
  USUAL_TEXT.lastIndex = at - windowStart
  if (USUAL_TEXT.test(window)) {
    const end = windowStart + USUAL_TEXT.lastIndex
    const key = span.text(name, end - AFTER_NAME, charset, true)
    return key === undefined ? key : { key, file: undefined, charset: undefined, isBase64: false, length: end - at }
  }
  USUAL_FILE.lastIndex = at - windowStart
  const match = USUAL_FILE.exec(window)
  if (match === null) return undefined
  const key = span.text(name, name + match[1].length, charset, true)
  const filename = name + match[1].length + BEFORE_FILENAME
  const path = span.text(filename, filename + match[2].length, charset, true)
  if (key === undefined || path === undefined) return undefined
  return { key, file: fileInfo(path, match[3]), charset: undefined, isBase64: false, length: match[0].length }
}

/** Parses a whole head, which starts `offset` bytes into the body. */
export function readHead(bytes: Uint8Array, offset: number, { charset, strictText }: Settings): PartHead {
  const headers = readHeaders(charset.decode(bytes), offset)
  const disposition = headers.get('content-disposition')
  if (disposition === undefined) throw invalidMultipart('A part has no Content-Disposition', offset)
  const { name: key, filename } = readDisposition(disposition, offset)
  const isSuspect = (text = ''): boolean => text.includes(REPLACEMENT) && charset.toText(bytes, true) === undefined
  if (strictText && isSuspect(key)) throw invalidText(undefined, offset, charset.name)
  if (strictText && isSuspect(filename)) throw invalidText(key, offset, charset.name, 'filename')

  const { type, parameters } = parse(headers.get('content-type') ?? '')
  return {
    key,
    file: filename === undefined ? undefined : fileInfo(filename, MEDIA_TYPE.test(type) ? type : 'text/plain'),
    charset: parameters.charset || undefined,
    isBase64: isBase64(headers.get('content-transfer-encoding'), key, offset),
    length: bytes.length,
  }
}

/** The headers that mean something in a form, by their names in lower case. */
function readHeaders(head: string, offset: number): Map<string, string> {
  const headers = new Map<string, string>()
  // A line that starts with a blank continues the one before it.
  for (const line of head.split(/\r\n(?![ \t])/)) {
    if (line === '') continue
    const [start, sent] = /^([!-9;-~]+)[ \t]*:/.exec(line) ?? []
    if (start === undefined) throw invalidMultipart('A part has a line that is not a header before its data', offset)
    const name = sent.toLowerCase()
    if (!/^content-(disposition|type|transfer-encoding)$/.test(name)) continue
    const value = line.slice(start.length).replaceAll('\r\n', '').trim()
    if (headers.has(name) && (name === 'content-disposition' || headers.get(name) !== value)) {
      throw invalidMultipart(`A part has its ${sent} twice`, offset)
    }
    headers.set(name, value)
  }
  return headers
}

function isBase64(encoding: string | undefined, key: string, offset: number): boolean {
  if (encoding === undefined || /^(7bit|8bit|binary|)$/i.test(encoding)) return false
  if (encoding.toLowerCase() === 'base64') return true
  const reason = `The Content-Transfer-Encoding ${quote(encoding)} of ${quote(key)} is not supported`
  throw new FormError('ERR_FORM_UNSUPPORTED_ENCODING', reason, { key, offset })
}

function fileInfo(path: string, type: string): FileInfo {
  return { filename: filenameOf(path), type, path }
}
