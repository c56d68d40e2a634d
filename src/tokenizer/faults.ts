// The errors that a body's own bytes can cause. A `key` of `undefined` means that the fault is in a key.
import { FormError, quote } from '../errors.js'
import { LONGEST_STRING } from './options.js'

function subject(key: string | undefined): string {
  if (key === undefined) return 'A key'
  return key === '' ? 'The value' : `The value of ${quote(key)}`
}

export function tooLarge(key: string | undefined, offset: number, limit: number): FormError {
  const code = key === undefined ? 'ERR_FORM_KEY_TOO_LARGE' : 'ERR_FORM_VALUE_TOO_LARGE'
  const option = key === undefined ? 'limits.keyBytes' : 'limits.valueBytes'
  const reason = limit === LONGEST_STRING ? 'the most that a string holds' : option
  const advice = key === undefined ? '' : '; the stream option takes a value of any size'
  return new FormError(code, `${subject(key)} is larger than ${limit} bytes (${reason})${advice}`, {
    key,
    offset,
  })
}

export function tooManyFields(offset: number, limit: number): FormError {
  const message = `The body has more fields than ${limit} (limits.fields)`
  return new FormError('ERR_FORM_TOO_MANY_FIELDS', message, { offset })
}

export function invalidText(key: string | undefined, offset: number, charset: string): FormError {
  const advice = "name the sender's charset with the charset option, or set strictText to false"
  return new FormError('ERR_FORM_INVALID_TEXT', `${subject(key)} is not ${charset} text; ${advice}`, {
    key,
    offset,
  })
}

export function invalidEscape(key: string | undefined, offset: number): FormError {
  const message = `${subject(key)} has a % without two hex digits (strictEscapes)`
  return new FormError('ERR_FORM_INVALID_ESCAPE', message, { key, offset })
}
