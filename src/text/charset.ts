import { CharsetDecoder } from '#platform'
import { detached } from '../core/bytes.js'
import { FormError, quote, WRONG_HEADERS } from '../core/errors.js'
import { standardLabel } from './charset-aliases.js'

type Decoder = InstanceType<typeof TextDecoder>

/** What a decoder gives for bytes that are not text. */
export const REPLACEMENT = '\uFFFD'

/** Decodes as many of the bytes as it can. The rest must come again, at the front of the next piece. */
export type PieceDecoder = (bytes: Uint8Array, last: boolean) => { text: string | undefined; used: number }

/** Turns bytes into text. A BOM is data, as the standard wants. */
export class Charset {
  readonly name: string
  /** Whether ASCII bytes always stand for themselves. */
  readonly keepsAscii: boolean
  /** How many times as long as UTF-8 it may take, for pacing. The others are decoded in JavaScript. */
  readonly cost: number
  readonly #decoder: Decoder
  #fatalDecoder: Decoder | undefined

  constructor(decoder: Decoder) {
    this.name = decoder.encoding
    this.keepsAscii = this.name !== 'iso-2022-jp'
    this.cost = this.name === 'utf-8' ? 1 : 8
    this.#decoder = decoder
  }

  decode(bytes: Uint8Array): string {
    return this.#decoder.decode(bytes)
  }

  /** The text of the bytes, or `undefined` if they must be text and are not. */
  toText(bytes: Uint8Array, strict: boolean): string | undefined {
    const text = this.decode(bytes)
    return strict && text.includes(REPLACEMENT) && !this.#isText(bytes) ? undefined : text
  }

  /** `toText` for one long text. */
  decodeInPieces(strict: boolean): PieceDecoder {
    // Node's streaming decoder is several times slower, and UTF-8 can simply be cut between characters.
    if (this === UTF8) {
      return (bytes, last) => {
        const used = last ? bytes.length : lastCharacter(bytes)
        return { text: this.toText(bytes.subarray(0, used), strict), used }
      }
    }
    const decoder = new CharsetDecoder(this.name, { fatal: strict })
    return (bytes, last) => {
      try {
        return { text: decoder.decode(bytes, { stream: !last }), used: bytes.length }
      } catch {
        return { text: undefined, used: bytes.length }
      }
    }
  }

  /** Tells a U+FFFD that was sent from one that stands for broken bytes. */
  #isText(bytes: Uint8Array): boolean {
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

/** Where the last character of UTF-8 begins, if more bytes could belong to it. */
function lastCharacter(bytes: Uint8Array): number {
  for (let at = bytes.length - 1; at >= bytes.length - 3; at--) if (bytes[at] >= 0xc0) return at
  return bytes.length
}

export const UTF8: Charset = new Charset(new TextDecoder('utf-8', { ignoreBOM: true }))

/** One for each charset, under each label that has found it. A decoder is costly to set up, and labels are few. */
const known = new Map<string, Charset>([
  [UTF8.name, UTF8],
  ['utf8', UTF8],
])

export function findCharset(label: string): Charset | undefined {
  const name = label.trim().toLowerCase()
  const charset = known.get(name) ?? byLabel(name) ?? byLabel(standardLabel(name))
  // A copy, since the label may be cut from a long header.
  if (charset && !known.has(name)) known.set(detached(name), charset)
  return charset
}

/** UTF-16 is left out because `&` and `=` are not single bytes in it. */
function byLabel(label: string): Charset | undefined {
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
  throw new FormError('ERR_FORM_UNSUPPORTED_CHARSET', `The charset ${quote(label)} is not supported`, {
    option: 'headers',
    advice: WRONG_HEADERS,
  })
}
