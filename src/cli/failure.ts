import { getSystemErrorMap } from 'node:util'
import { FormError } from '../errors.js'
import { printable } from './terminal.js'

/** The command was called wrongly, as opposed to being given bad input. */
export class UsageError extends Error {}

/** The library's messages name options. Here they are flags. */
const FLAGS: [option: string, flag: string][] = [
  ['limits.keyBytes', '--key-bytes'],
  ['limits.valueBytes', '--value-bytes'],
  ['limits.fields', '--fields'],
  ['limits.bodyBytes', '--body-bytes'],
  ['(strictEscapes)', '(--strict-escapes)'],
  ['(depth)', '(--depth)'],
  ['the charset option', '--charset, such as windows-1252 for Latin-1'],
  ['set strictText to false', 'pass --no-strict-text; formtap get writes a binary value'],
  ['the stream option', 'formtap get'],
]

/** One line about an error. `skipped` counts the bytes of the file that came before the body. */
export function describe(error: unknown, skipped: number): string {
  if (error instanceof UsageError) return printable(`${error.message}; see formtap --help`)
  if (error instanceof FormError) {
    const message = FLAGS.reduce((text, [option, flag]) => text.replace(option, flag), error.message)
    if (error.offset === undefined) return message
    if (error.code !== 'ERR_FORM_INVALID_BASE64') return `byte ${error.offset + skipped}: ${message}`
    return `byte ${error.offset} of the value: ${message}; without --base64 it is written as it is`
  }
  const { errno, path, message } = error as NodeJS.ErrnoException
  const reason = errno === undefined ? undefined : getSystemErrorMap().get(errno)?.[1]
  return printable(reason && path ? `${path}: ${reason}` : (reason ?? message))
}
