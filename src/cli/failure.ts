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
  only: 'decode shows files unless it has --rows or --charset-field',
  depth: 'raise --depth',
  stream: 'formtap get takes a value of any size',
  charset:
    'name the charset with --charset, such as windows-1252 for Latin-1, or pass --no-strict-text; ' +
    'formtap get writes a binary value',
}

/** Where a body lies in its input. */
export interface Place {
  line?: number
  /** The bytes before it in the file or the line. Not for a request's body, which may be chunked or compressed. */
  start: number | undefined
}

/** One line about an error. */
export function describe(error: unknown, place: Place): string {
  if (error instanceof UsageError) return printable(`${error.message}; see formtap --help`)
  if (error instanceof FormError) {
    // Given headers, the library reports whatever its source throws as a sender that went away.
    if (error.code === 'ERR_FORM_ABORTED' && error.cause instanceof Error) return describe(error.cause, place)
    const advice = ADVICE[error.option ?? '']
    const message = advice ? `${error.reason}; ${advice}` : error.reason
    // A part that is sent as base64 has a key, and its place in the body.
    if (error.code !== 'ERR_FORM_INVALID_BASE64' || error.key !== undefined) return locate(message, place, error.offset)
    return `byte ${error.offset} of the value: ${message}; without --base64 it is written as it is`
  }
  const { errno, path, syscall, message } = error as NodeJS.ErrnoException
  const reason = errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1]
  if (reason) return printable(path ? `${path}: ${reason}` : `Cannot ${syscall}: ${reason}`)
  return locate(printable(message), place, undefined)
}

function locate(message: string, { line, start }: Place, offset: number | undefined): string {
  const parts = line === undefined ? [] : [`line ${line}`]
  if (offset !== undefined) parts.push(start === undefined ? `byte ${offset} of the body` : `byte ${start + offset}`)
  return parts.length === 0 ? message : `${parts.join(', ')}: ${message}`
}
