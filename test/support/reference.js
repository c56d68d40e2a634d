// Slow and plain versions of what the library does, to be checked by eye.
import { TextDecoder } from '@exodus/bytes/encoding.js'

const binary = (bytes) => Buffer.from(bytes).toString('latin1')
const bytesOf = (text) => Buffer.from(text, 'latin1')
const percentDecode = (text) =>
  text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))

/** The URL standard's urlencoded parser, step by step. */
export function standardParse(input) {
  const output = []
  for (const sequence of binary(input).split('&')) {
    if (sequence === '') continue
    const [name, ...rest] = sequence.split('=')
    const toText = (part) =>
      new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytesOf(percentDecode(part.replaceAll('+', ' '))))
    output.push([toText(name), toText(rest.join('='))])
  }
  return output
}

class Fault extends Error {
  constructor(code, offset, key) {
    super(code)
    this.outcome = { code: `ERR_FORM_${code}`, offset, key }
  }
}

/** The same with every option: `{ fields, error }`. A streamed value is given as `{ hex }`. */
export function referenceParse(input, options) {
  const { charset = 'utf-8', spaceAsPlus = true, strictText, strictEscapes, only, stream, limits = {} } = options
  const { keyBytes = 8192, valueBytes = 2 ** 25, fields: most = Infinity, bodyBytes = Infinity } = limits
  const tooLong = input.length > bodyBytes
  const fields = []

  /** `open` means that the body's limit fell before the token's end. */
  function bytesOfToken(raw, offset, open, key, limit) {
    let end = open ? raw.replace(/%[\da-f]?$/i, '').length : raw.length
    const stray = strictEscapes ? raw.slice(0, end).search(/%(?![\da-f]{2})/i) : -1
    if (stray !== -1) end = stray
    const bytes = bytesOf(percentDecode(spaceAsPlus ? raw.slice(0, end).replaceAll('+', ' ') : raw.slice(0, end)))
    if (bytes.length + (end < raw.length ? 1 : 0) > limit) {
      throw new Fault(key === undefined ? 'KEY_TOO_LARGE' : 'VALUE_TOO_LARGE', offset, key)
    }
    if (stray !== -1) throw new Fault('INVALID_ESCAPE', offset + stray, key)
    if (open) throw new Fault('BODY_TOO_LARGE', bodyBytes)
    return bytes
  }

  function textOf(bytes, offset, key) {
    try {
      return new TextDecoder(charset, { ignoreBOM: true, fatal: strictText }).decode(bytes)
    } catch {
      throw new Fault('INVALID_TEXT', offset, key)
    }
  }

  try {
    const body = binary(input).slice(0, bodyBytes)
    for (const [count, { 0: segment, index }] of [...body.matchAll(/[^&]+/g)].entries()) {
      if (count >= most) throw new Fault('TOO_MANY_FIELDS', index)
      const open = tooLong && index + segment.length === body.length
      const [name, ...rest] = segment.split('=')
      const key = textOf(bytesOfToken(name, index, open && rest.length === 0, undefined, keyBytes), index)
      const skipped = only && !only.includes(key)
      const held = !skipped && !stream?.includes(key)
      const offset = index + name.length + 1
      const bytes = bytesOfToken(rest.join('='), offset, open, key, held ? valueBytes : Infinity)
      if (!skipped) fields.push([key, held ? textOf(bytes, offset, key) : { hex: bytes.toString('hex') }])
    }
    if (tooLong) throw new Fault('BODY_TOO_LARGE', bodyBytes)
    return { fields }
  } catch (error) {
    if (error instanceof Fault) return { fields, error: error.outcome }
    throw error
  }
}

/** The bytes as hex, or `'invalid'`. */
export function referenceBase64(text) {
  const body = text
    .replace(/^data:[^,]*;base64,/i, '')
    .replace(/[\r\n]/g, '')
    .replace(/[ -]/g, '+')
    .replaceAll('_', '/')
  const bytes = Buffer.from(body, 'base64')
  const canonical = bytes.toString('base64')
  return body === canonical || body === canonical.replaceAll('=', '') ? bytes.toString('hex') : 'invalid'
}

export function referenceSplitKey(key, { dots } = {}) {
  const grammar = dots ? /^(?!\.)([^[.]*)((?:\[[^[\]]*\]|\.[^[.]+)+)$/ : /^([^[]*)((?:\[[^[\]]*\])+)$/
  const match = grammar.exec(key)
  if (!match) return [key]
  return [match[1], ...Array.from(match[2].matchAll(/\[(.*?)\]|\.([^[.]+)/gs), (found) => found[1] ?? found[2])]
}

const containerAmong = (held) => held?.find((child) => typeof child === 'object')

/** Whether the rest of a path goes into a list's last element, when appends merge. */
function continues(element, rest) {
  if (typeof element !== 'object' || element.appended.length > 0 || rest[0] === '') return false
  const parent = rest.slice(0, -1).reduce((node, segment) => containerAmong(node?.slots.get(segment)), element)
  return rest.includes('') || !parent?.slots.has(rest.at(-1))
}

export function referenceNest(pairs, options) {
  const { indices } = options
  const container = () => ({ slots: new Map(), appended: [] })
  const root = container()
  for (const [key, value] of pairs) {
    const path = referenceSplitKey(key, options)
    if (path.includes('__proto__')) return 'ERR_FORM_FORBIDDEN_KEY'
    let parent = root
    for (const [level, segment] of path.entries()) {
      const appends = segment === '' && level > 0
      if (!appends && !parent.slots.has(segment)) parent.slots.set(segment, [])
      const held = appends ? parent.appended : parent.slots.get(segment)
      if (level === path.length - 1) held.push(value)
      else if (appends && options.appends === 'merge' && continues(held.at(-1), path.slice(level + 1))) {
        parent = held.at(-1)
      } else {
        parent = (!appends && containerAmong(held)) || container()
        if (!held.includes(parent)) held.push(parent)
      }
    }
  }

  const isIndex = (name) => /^(0|[1-9]\d{0,14})$/.test(name)
  function build(node) {
    if (typeof node === 'string') return node
    const entries = [...node.slots].map(([name, held]) => [name, held.length > 1 ? held.map(build) : build(held[0])])
    const names = [...node.slots.keys()]
    const next = Math.max(-1, ...names.filter(isIndex).map(Number)) + 1
    entries.push(...node.appended.map((child, at) => [String(next + at), build(child)]))
    const isArray = { auto: next === names.length, compact: true, keys: names.length === 0 }[indices]
    if (node === root || !names.every(isIndex) || !isArray) return Object.fromEntries(entries)
    return entries.sort(([a], [b]) => a - b).map(([, value]) => value)
  }
  return build(root)
}
