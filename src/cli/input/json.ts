import { type ByteReader, peekFirstKey } from './byte-reader.js'

/** An object, a string or an array, but not a key in brackets such as `[0].name=`. */
const JSON_START = /^\s*(\{\s*["}]|"|\[\s*(["{[]|((-?\d[\d.eE+-]*|true|false|null)\s*)?(,|\]\s*$)))/

export async function refuseJson(reader: ByteReader, advice: string): Promise<void> {
  if (JSON_START.test(await peekFirstKey(reader))) throw new Error(`The body is JSON, not a form; ${advice}`)
}
