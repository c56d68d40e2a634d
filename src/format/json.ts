// What the readers, the multipart writer and `validate` have to agree on about JSON parts.
import { REPLACEMENT, UTF8 } from '../text/charset.js'

export function isJsonType(type: string): boolean {
  return /^(?:application\/|[^;]+\+)json\s*(?:;|$)/i.test(type)
}

/** The text of a JSON file. What is not UTF-8 is not JSON, so it gives a text that does not parse. */
export function jsonText(bytes: Uint8Array): string {
  return UTF8.toText(bytes, true)?.replace(/^\uFEFF/, '') ?? REPLACEMENT
}

/** The fields that came as JSON parts. The label is not one of their properties, since most code has no use for it. */
const jsonFields = new WeakSet<object>()

export function asJson<Field extends object>(field: Field): Field {
  jsonFields.add(field)
  return field
}

export function isJsonField(item: unknown): boolean {
  return jsonFields.has(item as object)
}
