import { parse } from 'content-type'
import { FormError, quote } from '../core/errors.js'
import { type FullLimits, MiB, STREAMING_LIMITS } from '../core/options.js'
import { type HeadersLike, header } from './message.js'

export const FORM_TYPE = 'application/x-www-form-urlencoded'

export type Coding = 'gzip' | 'deflate' | 'br' | 'zstd'

/** What a message's headers say about its body. */
export interface Framing {
  /** Whether the body, if it turns out to have a byte, is of another type. */
  untyped: boolean
  charset: string | undefined
  coding: Coding | undefined
  length: number | undefined
}

const EMPTY: Framing = { untyped: false, charset: undefined, coding: undefined, length: undefined }

/** Reads the headers, and refuses a body that is not a form. fetch has `decompressed` a response already. */
export function readFraming(headers: HeadersLike, bodyless: boolean, decompressed: boolean): Framing {
  const declared = header(headers, 'content-length')
  const length = declared !== undefined && /^\d+$/.test(declared) ? Number(declared) : undefined
  if (bodyless || length === 0) return EMPTY

  const contentType = header(headers, 'content-type')
  if (contentType === undefined) {
    // The headers of a GET look like this, and only the stream can show that there is no body.
    if (length === undefined && header(headers, 'transfer-encoding') === undefined) return { ...EMPTY, untyped: true }
    throw unsupportedType(undefined)
  }
  const { type } = parse(contentType, { parameters: false })
  if (type !== FORM_TYPE) throw unsupportedType(type)

  const charset = charsetOf(contentType)
  if (decompressed) return { ...EMPTY, charset }
  return { untyped: false, charset, coding: toCoding(header(headers, 'content-encoding')), length }
}

function toCoding(value: string | undefined): Coding | undefined {
  const name = value?.trim().toLowerCase()
  if (!name || name === 'identity') return undefined
  if (name === 'gzip' || name === 'deflate' || name === 'br' || name === 'zstd') return name
  if (name === 'x-gzip') return 'gzip'
  throw unsupportedEncoding(name)
}

/** The label in a Content-Type, if it has one. */
export function charsetOf(contentType: string): string | undefined {
  return contentType.includes(';') ? parse(contentType).parameters.charset || undefined : undefined
}

export function unsupportedEncoding(name: string): FormError {
  return new FormError('ERR_FORM_UNSUPPORTED_ENCODING', `The Content-Encoding ${quote(name)} is not supported`)
}

export function unsupportedType(type: string | undefined): FormError {
  const found = type === undefined ? 'is missing' : `is ${quote(type)}`
  const advice = type?.startsWith('multipart/') ? '; the body is unread, so hand it to a multipart parser' : ''
  return new FormError('ERR_FORM_UNSUPPORTED_TYPE', `The Content-Type ${found}, but a form has ${FORM_TYPE}${advice}`)
}

const STREAMING_HTTP: FullLimits = { ...STREAMING_LIMITS, fields: 10_000_000, bodyBytes: 1024 * MiB }
const STREAMING_COMPRESSED: FullLimits = { ...STREAMING_HTTP, bodyBytes: 32 * MiB }
const COLLECTING: FullLimits = { ...STREAMING_LIMITS, fields: 1_000_000, bodyBytes: 32 * MiB }
const COLLECTING_HTTP: FullLimits = { ...COLLECTING, fields: 100_000 }

/** A body without `framing` does not come over HTTP. */
export function defaultLimits(collecting: boolean, framing: Framing | undefined): FullLimits {
  if (collecting) return framing ? COLLECTING_HTTP : COLLECTING
  if (!framing) return STREAMING_LIMITS
  return framing.coding ? STREAMING_COMPRESSED : STREAMING_HTTP
}
