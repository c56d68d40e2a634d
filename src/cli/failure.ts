import { getSystemErrorMap } from 'node:util'
import { FormError } from '../core/errors.js'
import { printable } from './terminal.js'

/** The command was called wrongly, as opposed to being given bad input. */
export class UsageError extends Error {}

/** What to do at the command line, by the option that lifts an error. */
const ADVICE: Record<string, string> = {
  'limits.keyBytes': 'raise --key-bytes',
  'limits.valueBytes': 'raise --value-bytes, or take a value of any size with formtap get',
  'limits.fields': 'raise --fields',
  'limits.bodyBytes': 'raise --body-bytes',
  strictEscapes: 'leave out --strict-escapes',
  depth: 'raise --depth',
  stream: 'formtap get takes a value of any size',
  charset:
    'name the charset with --charset, such as windows-1252 for Latin-1, or pass --no-strict-text; ' +
    'formtap get writes a binary value',
}

/** One line about an error. `skipped` counts the bytes of the file that came before the body. */
export function describe(error: unknown, skipped: number): string {
  if (error instanceof UsageError) return printable(`${error.message}; see formtap --help`)
  if (error instanceof FormError) {
    const advice = ADVICE[error.option ?? '']
    const message = advice ? `${error.reason}; ${advice}` : error.reason
    if (error.offset === undefined) return message
    if (error.code !== 'ERR_FORM_INVALID_BASE64') return `byte ${error.offset + skipped}: ${message}`
    return `byte ${error.offset} of the value: ${message}; without --base64 it is written as it is`
  }
  const { errno, path, message } = error as NodeJS.ErrnoException
  const reason = errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1]
  return printable(reason && path ? `${path}: ${reason}` : (reason ?? message))
}
