import { bodyTooLarge, FormError, quote, WRONG_HEADERS } from '../core/errors.js'
import { type FullLimits, type Limits, withLimits } from '../core/limits.js'
import { checkBoundary } from '../multipart/boundary.js'
import { type HeadersLike, header } from '../sources/headers.js'
import type { Message } from '../sources/source.js'
import { type Coding, FORM_TYPE, MULTIPART_TYPE, NOT_ENCODED, readContentEncoding, readContentType } from './headers.js'

/** The options that bear on a message's headers. */
export interface MessageOptions<Multipart extends boolean | undefined = boolean | undefined> {
  /** Applies the request rules to a bare stream, or replaces a message's own headers. */
  headers?: HeadersLike | undefined
  /** Takes `multipart/form-data` too, chosen by the Content-Type. Default: `false`. */
  multipart?: Multipart
  /** `false` refuses a compressed body. Default: `true`. */
  inflate?: boolean | undefined
}

/** A reader's default limits, by where its body comes from. */
export type DefaultLimits = Readonly<Record<'bare' | 'http' | 'compressed', FullLimits>>

/** How one body is to be read. */
export interface Plan {
  /** `'untyped'` is a message that is an empty form unless it turns out to have a byte. */
  readonly origin: 'bare' | 'http' | 'untyped'
  /** A multipart body has one. */
  readonly boundary: string | undefined
  /** The label that the sender gave. */
  readonly charset: string | undefined
  readonly codings: readonly Coding[]
  /** How many bytes are to come over the wire. */
  readonly length: number | undefined
  readonly limits: FullLimits
}

/** Applies the request rules, if there are headers. Throws the refusal. */
export function makePlan(
  options: MessageOptions & { limits?: Limits | undefined },
  message: Message | undefined,
  defaults: DefaultLimits,
): Plan {
  const headers = options.headers ?? message?.headers
  if (headers === undefined) return withoutType('bare', withLimits(defaults.bare, options.limits))

  const declared = header(headers, 'content-length')
  let length = declared !== undefined && /^\d+$/.test(declared) ? Number(declared) : undefined
  if (message?.bodyless || length === 0) return withoutType('http', withLimits(defaults.http, options.limits))

  const contentType = header(headers, 'content-type')
  if (contentType === undefined) {
    // The headers of a GET look like this, and only the stream can show that there is no body.
    if (length !== undefined || header(headers, 'transfer-encoding') !== undefined) throw unsupportedType(undefined)
    return withoutType('untyped', withLimits(defaults.http, options.limits))
  }
  const { type, charset, boundary } = readContentType(contentType)
  const isMultipart = type === MULTIPART_TYPE && options.multipart === true
  if (type !== FORM_TYPE && !isMultipart) throw unsupportedType(type)

  const decompressed = message?.decompressed
  if (decompressed) length = undefined
  const encoding = decompressed ? NOT_ENCODED : readContentEncoding(header(headers, 'content-encoding'))
  const { codings } = encoding
  if (codings.length > 0 && options.inflate === false) throw compressionRefused()
  const textEncoding = message?.textEncoding
  if (textEncoding && (!/^utf-?8$/i.test(textEncoding) || isMultipart || codings.length > 0)) throw arrivesAsText()

  const limits = withLimits(codings.length > 0 ? defaults.compressed : defaults.http, options.limits)
  if (length !== undefined && length > limits.bodyBytes) throw bodyTooLarge(limits.bodyBytes)
  return {
    origin: 'http',
    boundary: isMultipart ? checkBoundary(boundary) : undefined,
    charset: charset ?? encoding.charset,
    codings,
    length,
    limits,
  }
}

function withoutType(origin: Plan['origin'], limits: FullLimits): Plan {
  return { origin, boundary: undefined, charset: undefined, codings: NOT_ENCODED.codings, length: undefined, limits }
}

export function unsupportedType(type: string | undefined): FormError {
  if (type === MULTIPART_TYPE) {
    const advice = 'set the multipart option, or hand the unread body to a multipart parser'
    return new FormError('ERR_FORM_UNSUPPORTED_TYPE', `The body is ${type}`, { option: 'multipart', advice })
  }
  const found = type === undefined ? 'is missing' : type.includes(',') ? 'says two things' : `is ${quote(type)}`
  const reason = `The Content-Type ${found}, but a form has ${FORM_TYPE} or ${MULTIPART_TYPE}`
  return new FormError('ERR_FORM_UNSUPPORTED_TYPE', reason, { option: 'headers', advice: WRONG_HEADERS })
}

function compressionRefused(): FormError {
  return new FormError('ERR_FORM_UNSUPPORTED_ENCODING', 'A compressed body is not taken here', { option: 'inflate' })
}

function arrivesAsText(): FormError {
  return new FormError('ERR_FORM_BODY_CONSUMED', 'The body arrives as text, which spoils its bytes', {
    advice: 'do not call setEncoding on the request',
  })
}
