// What the multipart tokenizer, `validate` and `receive` have to agree on about JSON parts.
import { REPLACEMENT, UTF8 } from '../text/charset.js'

export function isJsonType(type: string): boolean {
  return /^(?:application\/|[^;]+\+)json\s*(?:;|$)/i.test(type)
}

/** The text of a JSON file. What is not UTF-8 is not JSON, so it gives a text that does not parse. */
export function jsonText(bytes: Uint8Array): string {
  return UTF8.toText(bytes, true)?.replace(/^\uFEFF/, '') ?? REPLACEMENT
}
