import { parse } from 'content-type'
import { detached } from '../core/bytes.js'
import { FormError, quote } from '../core/errors.js'
import { invalidText } from '../format/faults.js'
import type { Settings } from '../format/settings.js'
import type { FileHead } from '../format/tokenizer.js'
import { REPLACEMENT } from '../text/charset.js'
import { readDisposition } from './disposition.js'
import { invalidMultipart } from './faults.js'
import { filenameOf } from './filename.js'

/** What a part's headers say, and how many bytes they have with their blank line. */
export interface PartHead {
  key: string
  file: FileHead | undefined
  charset: string | undefined
  isBase64: boolean
  isJson: boolean
  length: number
}

/** What is not one counts as absent, as RFC 2045 advises. */
const MEDIA_TYPE = /^[\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+$/

/** Parses a whole head, which starts `offset` bytes into the body. */
export function readHead(bytes: Uint8Array, offset: number, { charset, strictText }: Settings): PartHead {
  const headers = readHeaders(charset.decode(bytes), offset)
  const disposition = headers.get('content-disposition')
  if (disposition === undefined) throw invalidMultipart('A part has no Content-Disposition', offset)
  const { name: key, filename } = readDisposition(disposition, offset)
  const isSuspect = (text = ''): boolean => text.includes(REPLACEMENT) && charset.toText(bytes, true) === undefined
  if (strictText && isSuspect(key)) throw invalidText(undefined, offset, charset.name)
  if (strictText && isSuspect(filename)) throw invalidText(key, offset, charset.name, 'filename')

  const encoding = checkEncoding(headers.get('content-transfer-encoding') || '7bit', key, offset)
  const { type, parameters } = parse(headers.get('content-type') ?? '')
  return {
    key: detached(key),
    file: filename === undefined ? undefined : fileHead(detached(filename), toMediaType(type), encoding),
    charset: parameters.charset || undefined,
    isBase64: encoding === 'base64',
    isJson: type === 'application/json' || type.endsWith('+json'),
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
    if (start === undefined) {
      throw invalidMultipart('A part has a line that is not a header before its data', offset, 'bad-header')
    }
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

function toMediaType(type: string): string {
  return MEDIA_TYPE.test(type) ? detached(type) : 'text/plain'
}

function checkEncoding(encoding: string, key: string, offset: number): string {
  if (/^(7bit|8bit|binary|base64)$/i.test(encoding)) return encoding.toLowerCase()
  const reason = `The Content-Transfer-Encoding ${quote(encoding)} of ${quote(key)} is not supported`
  throw new FormError('ERR_FORM_UNSUPPORTED_ENCODING', reason, { key, offset })
}

export function fileHead(path: string, type: string, encoding: string): FileHead {
  return { filename: filenameOf(path), type, path, encoding }
}
