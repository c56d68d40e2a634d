import { parse } from 'content-type'
import { byteString } from '#platform'
import { detached } from '../core/bytes.js'
import { FormError, quote } from '../core/errors.js'
import { invalidText } from '../format/faults.js'
import { isJsonType } from '../format/json.js'
import type { Settings } from '../format/settings.js'
import type { FileInfo } from '../format/tokenizer.js'
import { REPLACEMENT } from '../text/charset.js'
import { readDisposition } from './disposition.js'
import { invalidMultipart, nestedParts } from './faults.js'
import { SentFile } from './file-info.js'
import { readPartHeaders } from './header-lines.js'

export const enum Content {
  Text,
  Json,
  File,
  /** A file with `filename=""`. If it has no bytes either, it is a file input that the user left untouched. */
  FileIfAnyBytes,
}

/** What a part's headers say, and how many bytes they have with their blank line. */
export interface PartHead {
  key: string
  content: Content
  file: FileInfo | undefined
  charset: string | undefined
  isBase64: boolean
  length: number
}

/** A Content-Type that is not a media type counts as absent, as RFC 2045 advises. */
const MEDIA_TYPE = /^[\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+$/

/** Parses a whole head, which starts `offset` bytes into the body. */
export function readHead(bytes: Uint8Array, offset: number, { charset, strictText, latin1Heads }: Settings): PartHead {
  const head = charset.toText(bytes, latin1Heads) ?? byteString(bytes, 0, bytes.length)
  const headers = readPartHeaders(head, offset)
  const disposition = headers.get('content-disposition')
  if (disposition === undefined) throw invalidMultipart('A part has no Content-Disposition', offset)
  const { name, filename } = readDisposition(disposition, offset)
  const key = detached(name)
  const isSuspect = (text = ''): boolean => text.includes(REPLACEMENT) && charset.toText(bytes, true) === undefined
  if (strictText && isSuspect(key)) throw invalidText(undefined, offset, charset.name)
  if (strictText && isSuspect(filename)) throw invalidText(key, offset, charset.name, 'filename')

  const encoding = checkEncoding(headers.get('content-transfer-encoding') || '7bit', key, offset)
  const { type: sentType, parameters } = parse(headers.get('content-type') ?? '')
  const type = MEDIA_TYPE.test(sentType) ? sentType : 'text/plain'
  if (filename === undefined && type.startsWith('multipart/')) throw nestedParts(type, key, offset)
  // `file --mime` gives this label to what is not text.
  const label = parameters.charset?.replace(/^binary$/i, '') || undefined
  const content = filename === undefined ? contentByType(type, label) : contentByFilename(filename)
  const isFile = content === Content.File || content === Content.FileIfAnyBytes
  return {
    key,
    content,
    file: isFile ? new SentFile(key, detached(filename ?? ''), detached(type), head) : undefined,
    charset: label,
    isBase64: encoding === 'base64',
    length: bytes.length,
  }
}

export function contentByFilename(filename: string): Content {
  return filename === '' ? Content.FileIfAnyBytes : Content.File
}

/** Cameras and many HTTP libraries send binary data with a type, but without a filename. */
function contentByType(type: string, charset: string | undefined): Content {
  if (isJsonType(type)) return Content.Json
  return charset !== undefined || /^text\/|[/+]xml$/.test(type) ? Content.Text : Content.File
}

function checkEncoding(encoding: string, key: string, offset: number): string {
  if (/^(7bit|8bit|binary|base64)$/i.test(encoding)) return encoding.toLowerCase()
  const reason = `The Content-Transfer-Encoding ${quote(encoding)} of ${quote(key)} is not supported`
  throw new FormError('ERR_FORM_UNSUPPORTED_ENCODING', reason, { key, offset })
}
