// The errors that only a multipart body can cause.
import { FormError, quote } from '../core/errors.js'
import { TAKE_BYTES } from '../format/faults.js'

/** The faults that share `ERR_FORM_INVALID_MULTIPART` and that an adapter has to tell apart. */
export type MultipartFault = 'no-name' | 'no-boundary' | 'unfinished' | 'bad-header'

/** Kept beside the errors, so that it does not become part of what users see and log. */
const faults = new WeakMap<object, MultipartFault>()

export function multipartFaultOf(error: unknown): MultipartFault | undefined {
  return error instanceof FormError ? faults.get(error) : undefined
}

export function invalidMultipart(reason: string, offset?: number, fault?: MultipartFault, advice?: string): FormError {
  const error = new FormError('ERR_FORM_INVALID_MULTIPART', reason, { offset, advice })
  if (fault) faults.set(error, fault)
  return error
}

export function bareLineFeed(offset: number): FormError {
  return invalidMultipart('A line of the multipart framing ends in LF, not CRLF', offset)
}

export function strayBytes(first: number, offset: number): FormError {
  const hex = first.toString(16).padStart(2, '0')
  const reason = `The body has bytes straight after its closing boundary, starting with 0x${hex}`
  return invalidMultipart(reason, offset, undefined, 'a line end must come first')
}

export function nestedParts(type: string, key: string, offset: number): FormError {
  const reason = `The part ${quote(key)} is ${quote(type)}, and nested parts are not supported`
  const advice = 'send each file as a part of its own, as curl does with one -F for each'
  return new FormError('ERR_FORM_UNSUPPORTED_TYPE', reason, { key, offset, advice })
}

export function unsupportedCharset(label: string, key: string, offset: number): FormError {
  const reason = `The charset ${quote(label)} of ${quote(key)} is not supported`
  return new FormError('ERR_FORM_UNSUPPORTED_CHARSET', reason, { key, offset, option: 'stream', advice: TAKE_BYTES })
}

export function headerTooLarge(offset: number, limit: number): FormError {
  const reason = `A part's headers are larger than ${limit} bytes`
  return new FormError('ERR_FORM_HEADER_TOO_LARGE', reason, { offset, option: 'limits.headerBytes' })
}

export function tooManyFiles(key: string, offset: number | undefined, limit: number): FormError {
  const reason = `The body has more files than ${limit}`
  return new FormError('ERR_FORM_TOO_MANY_FILES', reason, { key, offset, option: 'limits.files' })
}

export function fileTooLarge(key: string, filename: string, offset: number | undefined, limit: number): FormError {
  const reason = `The file ${quote(filename)} in ${quote(key)} is larger than ${limit} bytes`
  return new FormError('ERR_FORM_FILE_TOO_LARGE', reason, { key, offset, option: 'limits.fileBytes' })
}
