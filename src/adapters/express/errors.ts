// Errors as Express applications expect them from body-parser: its messages, `type`, `statusCode` and `expose`.
import type { IncomingMessage } from 'node:http'
import { FormError, type FormErrorCode, quote } from '../../core/errors.js'

function httpError(error: Error, status: number, details: object): Error {
  return Object.assign(error, { status, statusCode: status, expose: status < 500 }, details)
}

function refusal(code: FormErrorCode, message: string, details: object): Error {
  const error = new FormError(code, message)
  return httpError(error, error.status, details)
}

export function unsupportedCharset(charset: string): Error {
  const message = `unsupported charset ${quote(charset.toUpperCase())}`
  return refusal('ERR_FORM_UNSUPPORTED_CHARSET', message, { type: 'charset.unsupported', charset })
}

export function refusedEncoding(encoding: string, message = 'content encoding unsupported'): Error {
  return refusal('ERR_FORM_UNSUPPORTED_ENCODING', message, { type: 'encoding.unsupported', encoding })
}

export function tooManyParameters(): Error {
  return refusal('ERR_FORM_TOO_MANY_FIELDS', 'too many parameters', { type: 'parameters.too.many' })
}

export function encodingWasSet(): Error {
  return refusal('ERR_FORM_BODY_CONSUMED', 'stream encoding should not be set', {
    type: 'stream.encoding.set',
  })
}

export function failedVerification(thrown: unknown, body: Buffer): Error {
  const error = thrown instanceof Error ? thrown : new Error(typeof thrown === 'string' ? thrown : 'Forbidden')
  const own = error as { status?: unknown; statusCode?: unknown; type?: unknown }
  const status = own.status ?? own.statusCode
  return httpError(error, typeof status === 'number' ? status : 403, {
    body,
    type: own.type || 'entity.verify.failed',
  })
}

export function toExpressError(error: unknown, req: IncomingMessage, limit: number): unknown {
  if (!(error instanceof FormError) || 'expose' in error) return error
  const declared = req.headers['content-length']
  const length = declared === undefined ? undefined : Number(declared)
  const sizes = { length, expected: length }
  switch (error.code) {
    case 'ERR_FORM_BODY_TOO_LARGE':
      return refusal(error.code, 'request entity too large', { type: 'entity.too.large', limit, ...sizes })
    case 'ERR_FORM_ABORTED':
      return refusal(error.code, 'request aborted', {
        type: 'request.aborted',
        code: 'ECONNABORTED',
        ...sizes,
      })
    case 'ERR_FORM_TOO_DEEP':
      return refusal(error.code, 'The input exceeded the depth', { type: 'querystring.parse.rangeError' })
    case 'ERR_FORM_UNSUPPORTED_ENCODING': {
      const encoding = String(req.headers['content-encoding']).toLowerCase()
      return refusedEncoding(encoding, `unsupported content encoding ${quote(encoding)}`)
    }
    case 'ERR_FORM_BODY_CONSUMED':
      return httpError(error, error.status, { type: 'stream.not.readable' })
    case 'ERR_FORM_INVALID_COMPRESSION':
      return httpError(error, error.status, {})
    default: {
      const message = error.message.replace('the charset option', 'the defaultCharset option')
      return httpError(error, error.status, { type: 'entity.parse.failed', message })
    }
  }
}
