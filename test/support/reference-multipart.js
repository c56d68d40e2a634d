// A slow and plain reader of a whole multipart body, to be checked by eye. It leaves out `name*`, `filename*` and
// base64, which have tables of their own.
import { TextDecoder } from '@exodus/bytes/encoding.js'

class Fault extends Error {
  constructor(code, offset, key) {
    super(code)
    this.outcome = { code: `ERR_FORM_${code}`, offset, key }
  }
}

const bytesOf = (binary) => Buffer.from(binary, 'latin1')
const decode = (binary, charset, fatal) => new TextDecoder(charset, { ignoreBOM: true, fatal }).decode(bytesOf(binary))

function succeeds(action) {
  try {
    action()
    return true
  } catch {
    return false
  }
}

/** A quoted value ends at a quote without a backslash, or at one with, if the end or a parameter follows it. */
const QUOTED = String.raw`"((?:[^"]|(?<=\\)")*?)(?:(?<!\\)"(?=[ \t]*(?:;|$))|(?<=\\)"(?=[ \t]*;?[ \t]*$|[ \t]*;[ \t]*[\w*-]+[ \t]*=))`
const PARAMETER = new RegExp(String.raw`^[ \t;]*([^\s;="]+)[ \t]*=[ \t]*(?![ \t])(?:${QUOTED}|(?!")([^;]*))`)

/** The parameters of a Content-Disposition, or `undefined` if it is malformed. */
function readDisposition(value) {
  const parameters = new Map()
  let [, type, rest] = /^([^;]*)(.*)$/s.exec(value)
  while (!/^[ \t;]*$/.test(rest)) {
    const [all, name, quoted, bare] = PARAMETER.exec(rest) ?? []
    if (all === undefined || parameters.has(name.toLowerCase())) return undefined
    const sent = quoted ?? bare.trimEnd()
    parameters.set(name.toLowerCase(), sent.replaceAll('\\"', '"').replace(/%22|%0D|%0A/g, decodeURIComponent))
    rest = rest.slice(all.length)
  }
  return type.trim().toLowerCase() === 'form-data' ? parameters : undefined
}

function readHead(binary, offset, { charset, strictText }) {
  const malformed = new Fault('INVALID_MULTIPART', offset)
  const lines = decode(binary, charset)
    .replace(/\r\n(?=[ \t])/g, '\0\r\n')
    .split(/(?<!\0)\r\n/)
    .filter((line) => line !== '')
    .map((line) => /^([!-9;-~]+)[ \t]*:(.*)$/s.exec(line))
  if (lines.includes(null)) throw malformed
  const all = (name) =>
    lines.filter((line) => line[1].toLowerCase() === name).map((line) => line[2].replaceAll('\0\r\n', '').trim())
  const [dispositions, types, encodings] = ['disposition', 'type', 'transfer-encoding'].map((name) =>
    all(`content-${name}`),
  )
  if (dispositions.length !== 1 || new Set(types).size > 1 || new Set(encodings).size > 1) throw malformed
  const parameters = readDisposition(dispositions[0])
  if (!parameters?.has('name')) throw malformed

  const [key, path] = [parameters.get('name'), parameters.get('filename')]
  if (strictText && !succeeds(() => decode(binary, charset, true))) {
    if (key.includes('\uFFFD')) throw new Fault('INVALID_TEXT', offset)
    if (path?.includes('\uFFFD')) throw new Fault('INVALID_TEXT', offset, key)
  }
  if (!['', '7bit', '8bit', 'binary'].includes(encodings[0]?.toLowerCase() ?? '')) {
    throw new Fault('UNSUPPORTED_ENCODING', offset, key)
  }
  const [, type = 'text/plain'] = /^([\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+)[ \t]*(;|$)/.exec(types[0] ?? '') ?? []
  return { key, path, type: type.toLowerCase(), charset: /; charset=(.+)/s.exec(types[0] ?? '')?.[1] ?? charset }
}

/** `{ fields, error }`, as `gather` gives them. */
export function referenceMultipart(input, boundary, options) {
  const { charset = 'utf-8', strictText = true, only, stream, limits = {} } = options
  const { keyBytes = 8192, valueBytes = 2 ** 25, fields: most = 1e7, bodyBytes = 2 ** 30 } = limits
  const { files: mostFiles = 1000, fileBytes = Infinity, headerBytes = 16_384 } = limits
  const body = input.toString('latin1').slice(0, bodyBytes)
  const tooLong = input.length > bodyBytes
  const cutShort = tooLong ? new Fault('BODY_TOO_LARGE', bodyBytes) : new Fault('INVALID_MULTIPART', body.length)
  const delimiter = `\r\n--${boundary}`
  const fields = []
  let files = 0

  /** The data from `from` on, and what follows it: a fault, the `next` part's offset, or nothing. */
  function readData(from) {
    // Empty data may share its line end with the headers.
    const rest = `\r\n${body.slice(from)}`
    for (let at = rest.indexOf('\r'); at !== -1; at = rest.indexOf('\r', at + 1)) {
      if (!delimiter.startsWith(rest.slice(at, at + delimiter.length))) continue
      const data = rest.slice(2, Math.max(2, at))
      const after = from - 2 + at + delimiter.length
      const line = body.slice(after)
      if (/^--[ \t]*\r?\n/.test(line) || (!tooLong && /^--[ \t]*\r?$/.test(line))) return { data }
      if (/^(-|(--)?[ \t]*\r?)$/.test(line)) return { data, fault: cutShort }
      if (/^[ \t]*\n/.test(line)) return { data, fault: new Fault('INVALID_MULTIPART', after + line.indexOf('\n')) }
      if (/^[ \t]*\r\n/.test(line)) return { data, next: after + line.indexOf('\n') + 1 }
    }
    return { data: rest.slice(2), fault: cutShort }
  }

  function takeHead(offset) {
    const room = body.slice(offset, offset + headerBytes)
    const head = /^(?:[^\n]+\r\n)*?\r\n/.exec(room)?.[0]
    const bare = (head ?? room).search(/(?<!\r)\n/)
    if (bare !== -1) throw new Fault('INVALID_MULTIPART', offset + bare)
    if (head !== undefined) return head
    throw body.length > offset + headerBytes ? new Fault('HEADER_TOO_LARGE', offset) : cutShort
  }

  /** Gives the next part's offset. */
  function readPart(offset, count) {
    const head = takeHead(offset)
    const { key, path, type, charset: label } = readHead(head, offset, { charset, strictText })
    if (count > most) throw new Fault('TOO_MANY_FIELDS', offset)
    if (Buffer.byteLength(key) > keyBytes) throw new Fault('KEY_TOO_LARGE', offset)
    const start = offset + head.length
    const { data, fault, next } = readData(start)
    const isUntouched = path === '' && data === ''
    if (path !== undefined && !isUntouched && ++files > mostFiles) throw new Fault('TOO_MANY_FILES', offset, key)
    const kept = !isUntouched && (only?.includes(key) ?? true)
    const held = kept && path === undefined && !stream?.includes(key)
    if (held && !succeeds(() => decode('', label))) throw new Fault('UNSUPPORTED_CHARSET', start, key)
    if (held && data.length > valueBytes) throw new Fault('VALUE_TOO_LARGE', start, key)
    if (kept && path !== undefined && data.length > fileBytes) throw new Fault('FILE_TOO_LARGE', start, key)
    if (fault) throw fault
    if (held && !succeeds(() => decode(data, label, strictText))) throw new Fault('INVALID_TEXT', start, key)

    const filename = path
      ?.split(/[/\\]/)
      .at(-1)
      .replace(/^\.\.?$/, '')
    const info = path === undefined ? {} : { filename, type, path }
    if (kept) fields.push([key, held ? decode(data, label) : { ...info, hex: bytesOf(data).toString('hex') }])
    return next
  }

  try {
    let { fault, next } = readData(0)
    if (fault) throw fault
    for (let count = 1; next !== undefined; count++) next = readPart(next, count)
    if (tooLong) throw cutShort
    return { fields }
  } catch (error) {
    if (error instanceof Fault) return { fields, error: error.outcome }
    throw error
  }
}
