// The errors that a body's own bytes can cause. A `key` of `undefined` means that the fault is in a key.
import { FormError, quote } from '../core/errors.js'
import { LONGEST_STRING } from '../core/limits.js'

/** This advice names the readers, since `collect` and `rows` have no such option. */
export const TAKE_BYTES = 'take its bytes with the stream option of fields or FormParser'

function subject(key: string | undefined, part = 'value'): string {
  if (key === undefined) return 'A key'
  return key === '' ? `The ${part}` : `The ${part} of ${quote(key)}`
}

export function tooLarge(key: string | undefined, offset: number | undefined, limit: number): FormError {
  const code = key === undefined ? 'ERR_FORM_KEY_TOO_LARGE' : 'ERR_FORM_VALUE_TOO_LARGE'
  const reason = `${subject(key)} is larger than ${limit} bytes`
  if (limit === LONGEST_STRING) {
    const way = key === undefined ? {} : { option: 'stream', advice: TAKE_BYTES }
    return new FormError(code, `${reason}, the most that a string holds`, { key, offset, ...way })
  }
  if (key === undefined) return new FormError(code, reason, { offset, option: 'limits.keyBytes' })
  const advice = `raise limits.valueBytes, or ${TAKE_BYTES}`
  return new FormError(code, reason, { key, offset, option: 'limits.valueBytes', advice })
}

export function tooManyFields(offset: number | undefined, limit: number): FormError {
  const reason = `The body has more fields than ${limit}`
  return new FormError('ERR_FORM_TOO_MANY_FIELDS', reason, { offset, option: 'limits.fields' })
}

export function invalidText(
  key: string | undefined,
  offset: number | undefined,
  charset: string,
  part?: string,
): FormError {
  const advice = "name the sender's charset with the charset option, or set strictText to false"
  const reason = `${subject(key, part)} is not ${charset} text`
  return new FormError('ERR_FORM_INVALID_TEXT', reason, { key, offset, option: 'charset', advice })
}

export function invalidEscape(key: string | undefined, offset: number): FormError {
  const reason = `${subject(key)} has a % without two hex digits`
  return new FormError('ERR_FORM_INVALID_ESCAPE', reason, { key, offset, option: 'strictEscapes' })
}
