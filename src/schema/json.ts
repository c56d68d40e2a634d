// Reads the JSON in a form, within the same bounds as its keys.
import { isObject } from '../core/check-options.js'
import { FormError, quote } from '../core/errors.js'
import { MiB, STREAMING_LIMITS } from '../core/limits.js'
import { type Budget, Weight } from './budget.js'

const QUOTE = 0x22
const COMMA = 0x2c
const COLON = 0x3a
const OPEN_LIST = 0x5b
const BACKSLASH = 0x5c
const CLOSE_LIST = 0x5d
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d

/** A text or a file that its sender labelled as JSON. It is parsed only if the schema wants an object or a list. */
export class JsonPart {
  readonly sent: string | Blob
  readonly size: number
  /** For a file, this is empty until {@link readJsonFiles} has read it. */
  text: string

  constructor(sent: string | Blob) {
    this.sent = sent
    this.size = typeof sent === 'string' ? sent.length : sent.size
    this.text = typeof sent === 'string' ? sent : ''
  }
}

export function isJsonType(type: string): boolean {
  return /^(?:application\/|[^;]+\+)json\s*(?:;|$)/i.test(type)
}

/** As much as a form's text may have by default. A file on disk can be far larger. */
const MOST_FILE_BYTES = 32 * MiB

export async function readJsonFiles(files: [key: string, part: JsonPart][]): Promise<void> {
  let bytes = 0
  for (const [key, part] of files) {
    bytes += part.size
    if (bytes > MOST_FILE_BYTES) {
      const reason = `With ${quote(key)}, the form's JSON files are larger than ${MOST_FILE_BYTES} bytes`
      throw new FormError('ERR_FORM_VALUE_TOO_LARGE', reason, { key })
    }
    const content = await (part.sent as Blob).arrayBuffer()
    try {
      part.text = new TextDecoder('utf-8', { fatal: true }).decode(content)
    } catch {
      // JSON is always UTF-8. The text stays empty, which is not valid JSON either.
    }
  }
}

/** The value, or `undefined` if the text is not JSON. It may have `levels` levels. */
export function parseJson(text: string, levels: number, budget: Budget): unknown {
  measure(text, levels, budget)
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    return undefined
  }
  eachContainer(value, (container) => {
    if (Object.hasOwn(container, '__proto__')) throw new FormError('ERR_FORM_FORBIDDEN_KEY', 'A JSON key is __proto__')
  })
  return value
}

/** Visits each plain object and array, parents first. It does not recurse, since depth may be unlimited. */
export function eachContainer(root: unknown, visit: (container: Record<string, unknown>) => void): void {
  const waiting = [root]
  while (waiting.length > 0) {
    const value = waiting.pop()
    if (!Array.isArray(value) && !(isObject(value) && Object.getPrototypeOf(value) === Object.prototype)) continue
    visit(value as Record<string, unknown>)
    for (const child of Object.values(value)) if (isObject(child)) waiting.push(child)
  }
}

/** Applies the bounds before anything is built, because `JSON.parse` can take twenty times the memory of its text. */
function measure(text: string, levels: number, budget: Budget): void {
  let level = 0
  let stringLength = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) {
      const start = ++at
      while (at < text.length && text.charCodeAt(at) !== QUOTE) at += text.charCodeAt(at) === BACKSLASH ? 2 : 1
      stringLength = at - start
    } else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      if (++level > levels) throw new FormError('ERR_FORM_TOO_DEEP', 'JSON has too many levels', { option: 'depth' })
      budget.addContainer()
      budget.spend(Weight.JsonValue)
    } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) level--
    else if (code === COMMA) budget.spend(Weight.JsonValue)
    else if (code === COLON && stringLength > STREAMING_LIMITS.keyBytes) {
      throw new FormError('ERR_FORM_KEY_TOO_LARGE', `A JSON key is longer than ${STREAMING_LIMITS.keyBytes} characters`)
    }
  }
}
