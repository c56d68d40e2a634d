// A part's Content-Disposition. Browsers write it by the HTML standard, not by the grammar of HTTP headers: a
// backslash is itself, and a quote is %22. So no header parser can read it.
import { utf8Encoder } from '../core/bytes.js'
import { quote } from '../core/errors.js'
import { findCharset } from '../text/charset.js'
import { invalidMultipart } from './faults.js'

const PARAMETER_NAME = /[ \t;]*(?:([^\s;="]+)[ \t]*=[ \t]*|$)/y
const AFTER_QUOTE = /[ \t]*(?:;|$)/y
/** What shows that `\"` is a final backslash and the closing quote. */
const AFTER_NAME = /[ \t]*(?:;[ \t]*)?$|[ \t]*;[ \t]*[\w*-]+[ \t]*=/y

const ESCAPES: Readonly<Record<string, string>> = { '%22': '"', '%0D': '\r', '%0A': '\n', '\\"': '"' }

export interface Disposition {
  name: string
  filename: string | undefined
}

export function readDisposition(value: string, offset: number): Disposition {
  const typeEnd = tokenEnd(value, 0)
  const type = value.slice(0, typeEnd).trim()
  if (type.toLowerCase() !== 'form-data') {
    throw invalidMultipart(`A part's Content-Disposition is ${quote(type)}, not form-data`, offset)
  }
  const parameters = readParameters(value, typeEnd, offset)
  const pick = (name: string): string | undefined => {
    const extended = parameters.get(`${name}*`)
    if (extended !== undefined) return readExtended(extended, offset)
    return parameters.get(name)?.replace(/%22|%0D|%0A|\\"/g, (escaped) => ESCAPES[escaped])
  }
  const name = pick('name')
  if (name === undefined) throw invalidMultipart('A part has no name', offset, 'no-name')
  return { name, filename: pick('filename') }
}

function readParameters(value: string, from: number, offset: number): Map<string, string> {
  const parameters = new Map<string, string>()
  for (let at = from; ; ) {
    PARAMETER_NAME.lastIndex = at
    const match = PARAMETER_NAME.exec(value)
    if (match && match[1] === undefined) return parameters
    const start = PARAMETER_NAME.lastIndex
    const isQuoted = value[start] === '"'
    at = !match ? -1 : isQuoted ? afterQuoted(value, start) : tokenEnd(value, start)
    if (!match || at === -1) throw invalidMultipart("A part's Content-Disposition is malformed", offset)
    const name = match[1].toLowerCase()
    if (parameters.has(name)) throw invalidMultipart(`A part has the parameter ${quote(name)} twice`, offset)
    parameters.set(name, isQuoted ? value.slice(start + 1, at - 1) : value.slice(start, at).trimEnd())
  }
}

/** Where a quoted value has ended, or -1 if it does not end properly. */
function afterQuoted(value: string, start: number): number {
  for (let at = value.indexOf('"', start + 1); at !== -1; at = value.indexOf('"', at + 1)) {
    const isEscaped = value[at - 1] === '\\'
    const follows = isEscaped ? AFTER_NAME : AFTER_QUOTE
    follows.lastIndex = at + 1
    if (follows.test(value)) return at + 1
    if (!isEscaped) break
  }
  return -1
}

/** `charset'language'escaped text`, by RFC 8187. */
function readExtended(value: string, offset: number): string {
  const [, label = '', escaped = ''] = /^([^']*)'[^']*'(.*)$/s.exec(value) ?? []
  const bytes = escaped
    .split(/%([\da-f]{2})/i)
    .flatMap((piece, at) => (at % 2 ? Number.parseInt(piece, 16) : [...utf8Encoder.encode(piece)]))
  const text = findCharset(label)?.toText(Uint8Array.from(bytes), true)
  if (text === undefined) throw invalidMultipart("A part's filename* is not text in a charset that it names", offset)
  return text
}

function tokenEnd(value: string, start: number): number {
  const semicolon = value.indexOf(';', start)
  return semicolon === -1 ? value.length : semicolon
}
