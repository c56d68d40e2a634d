import { CharsetDecoder } from '#platform'
import { FormError, quote } from './errors.js'

type Decoder = InstanceType<typeof TextDecoder>

export const REPLACEMENT = '\uFFFD'

/** Turns bytes into text. A BOM is data, as the standard wants. */
export class Charset {
  readonly name: string
  readonly #decoder: Decoder
  #fatalDecoder: Decoder | undefined

  constructor(decoder: Decoder) {
    this.name = decoder.encoding
    this.#decoder = decoder
  }

  decode(bytes: Uint8Array): string {
    return this.#decoder.decode(bytes)
  }

  /** Tells a U+FFFD that was sent from one that stands for broken bytes. */
  isText(bytes: Uint8Array): boolean {
    try {
      // The legacy decoders are loaded on first use, which UTF-8 should not cause.
      this.#fatalDecoder ??= new (this === UTF8 ? TextDecoder : CharsetDecoder)(this.name, { fatal: true })
      this.#fatalDecoder.decode(bytes)
      return true
    } catch {
      // One that has thrown may be left in the middle of a sequence.
      this.#fatalDecoder = undefined
      return false
    }
  }
}

export const UTF8: Charset = new Charset(new TextDecoder('utf-8', { ignoreBOM: true }))

/** One per charset, since a decoder is costly to set up. */
const known = new Map<string, Charset>([
  [UTF8.name, UTF8],
  ['utf8', UTF8],
])

/** UTF-16 is left out because `&` and `=` are not single bytes in it. */
export function findCharset(label: string): Charset | undefined {
  const common = known.get(label.toLowerCase())
  if (common) return common
  let decoder: Decoder
  try {
    decoder = new CharsetDecoder(label)
  } catch {
    return undefined
  }
  if (decoder.encoding.startsWith('utf-16')) return undefined
  if (!known.has(decoder.encoding)) known.set(decoder.encoding, new Charset(decoder))
  return known.get(decoder.encoding)
}

/** The charset that a sender named, in a header or a field. */
export function sentCharset(label: string): Charset {
  const charset = findCharset(label)
  if (charset) return charset
  throw new FormError('ERR_FORM_UNSUPPORTED_CHARSET', `The charset ${quote(label)} is not supported`)
}
