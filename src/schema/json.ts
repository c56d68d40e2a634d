// Reads the JSON in a form, within the same bounds as its keys.
import { FormError, quote } from '../core/errors.js'
import { MiB, STREAMING_LIMITS } from '../core/limits.js'
import { jsonText } from '../format/json.js'
import { allowed } from '../nest/guards.js'
import { type Budget, Weight } from './budget.js'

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
    part.text = jsonText(new Uint8Array(await (part.sent as Blob).arrayBuffer()))
  }
}

/** The value, or `undefined` if the text is not JSON. It may have `levels` levels. */
export function parseJson(text: string, levels: number, budget: Budget): unknown {
  measure(text, levels, budget)
  try {
    // A reviver makes parsing several times slower, so it is used only where a key could spell the forbidden name.
    return JSON.parse(text, /__proto__|\\u00[5-7]/.test(text) ? refuseProto : undefined)
  } catch (error) {
    if (error instanceof SyntaxError) return undefined
    throw error
  }
}

function refuseProto(key: string, value: unknown): unknown {
  allowed(key, key)
  return value
}

/** Applies the bounds before anything is built, because `JSON.parse` can take twenty times the memory of its text. */
function measure(text: string, levels: number, budget: Budget): void {
  let level = 0
  let stringLength = 0
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (character === '"') {
      const start = ++at
      while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1
      stringLength = at - start
    } else if (character === '[' || character === '{') {
      if (++level > levels) throw new FormError('ERR_FORM_TOO_DEEP', 'JSON has too many levels', { option: 'depth' })
      budget.addContainer()
      budget.spend(Weight.JsonValue)
    } else if (character === ']' || character === '}') level--
    else if (character === ',') budget.spend(Weight.JsonValue)
    else if (character === ':' && stringLength > STREAMING_LIMITS.keyBytes) {
      throw new FormError('ERR_FORM_KEY_TOO_LARGE', `A JSON key is longer than ${STREAMING_LIMITS.keyBytes} characters`)
    }
  }
}
