import { asBytes, kindOf, utf8Encoder } from '../bytes.js'
import { BOOLEAN, checkOptions, oneOf, type Rules } from '../check-options.js'
import { quote } from '../errors.js'
import { isRecord } from './fields.js'

/** How keys and values are escaped. */
export interface EscapeOptions {
  /** `false` writes a space as `%20`. Default: `true`. */
  spaceAsPlus?: boolean | undefined
  /** `'rfc3986'` keeps `A-Z a-z 0-9 - _ . ~`; `'whatwg'` keeps `*` in place of `~`, as `URLSearchParams` does. Default: `'rfc3986'`. */
  escape?: 'rfc3986' | 'whatwg' | undefined
}

/** Options of `encode` and `encodeStream`. */
export interface EncodeOptions extends EscapeOptions {
  /** Writes objects and arrays as bracket keys. Default: `false`. */
  nested?: boolean | undefined
}

export const ESCAPE_RULES: Rules = { spaceAsPlus: BOOLEAN, escape: oneOf('rfc3986', 'whatwg') }
export const ENCODE_RULES: Rules = { ...ESCAPE_RULES, nested: BOOLEAN }

/** For each byte, what stands for it: up to three characters, and their number in the top byte. */
function escapeTable(kept: RegExp, space: string): Int32Array {
  return Int32Array.from({ length: 256 }, (_, byte) => {
    const character = String.fromCharCode(byte)
    const escaped = `%${byte.toString(16).toUpperCase().padStart(2, '0')}`
    const text = kept.test(character) ? character : character === ' ' ? space : escaped
    return text.charCodeAt(0) | (text.charCodeAt(1) << 8) | (text.charCodeAt(2) << 16) | (text.length << 24)
  })
}

const tables: Int32Array[] = []

export function tableFor(options: EscapeOptions | undefined, rules: Rules): Int32Array {
  if (options !== undefined) checkOptions(options, rules)
  const whatwg = options?.escape === 'whatwg'
  const plus = options?.spaceAsPlus !== false
  const choice = Number(whatwg) * 2 + Number(plus)
  tables[choice] ??= escapeTable(whatwg ? /[\w*.-]/ : /[\w~.-]/, plus ? '+' : '%20')
  return tables[choice]
}

/** A value as text or bytes. */
export function toWritable(key: string, value: unknown): string | Uint8Array {
  if (typeof value === 'string') return value
  if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean')
    return String(value)
  const bytes = asBytes(value)
  if (bytes) return bytes
  const advice = isRecord(value) || Array.isArray(value) ? '; nested: true writes it as bracket keys' : ''
  throw new TypeError(
    `The value of ${quote(key)} is not text, bytes, a number or a boolean, but ${kindOf(value)}${advice}`,
  )
}

/** How many bytes are escaped at a time. */
const PIECE = 8 * 1024
const FULL = 64 * 1024
/** Up to this length, reading a string's characters is faster than a call that turns it into bytes. */
const SHORT_TEXT = 40

const AMPERSAND = 0x26
const EQUALS = 0x3d

/** The one encoder. It escapes into a buffer, and hands the buffer's bytes to `drain` whenever it is full. */
export class Writer {
  static #spare: Writer | undefined

  /** Bytes that wait for `flush`. */
  length = 0
  #table: Int32Array = new Int32Array(0)
  #drain: (bytes: Uint8Array) => void = ignore
  #hasFields = false
  readonly #memory = new ArrayBuffer(FULL + 4 * PIECE)
  readonly #view = new DataView(this.#memory)
  readonly #utf8 = new Uint8Array(PIECE)

  /** `drain` sees bytes that last only until it returns. */
  static open(table: Int32Array, drain: (bytes: Uint8Array) => void): Writer {
    const writer = Writer.#spare ?? new Writer()
    Writer.#spare = undefined
    writer.#table = table
    writer.#drain = drain
    writer.#hasFields = false
    return writer
  }

  /** Flushes, and leaves the buffer to the next caller. */
  close(): void {
    this.flush()
    this.#drain = ignore
    Writer.#spare = this
  }

  /** Writes a key and its `=`. */
  startField(key: string): void {
    if (this.#hasFields) this.#view.setUint8(this.length++, AMPERSAND)
    this.#hasFields = true
    this.#writeText(key)
    this.#view.setUint8(this.length++, EQUALS)
  }

  write(value: string | Uint8Array): void {
    if (typeof value === 'string') this.#writeText(value)
    else
      for (let at = 0; at < value.length; at += PIECE)
        this.#escape(value, at, Math.min(value.length, at + PIECE))
  }

  flush(): void {
    if (this.length > 0) this.#drain(new Uint8Array(this.#memory, 0, this.length))
    this.length = 0
  }

  #writeText(text: string): void {
    if (text.length <= SHORT_TEXT && this.#escapeAscii(text)) return
    for (let at = 0; at < text.length; ) {
      // One unit more than can fit, so that the slice never cuts a pair that gets written.
      const { read, written } = utf8Encoder.encodeInto(text.slice(at, at + PIECE + 1), this.#utf8)
      this.#escape(this.#utf8, 0, written)
      at += read
    }
  }

  /** Writes the text and returns true, if it is all ASCII. */
  #escapeAscii(text: string): boolean {
    const view = this.#view
    const table = this.#table
    let length = this.length
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at)
      if (code > 0x7f) return false
      length = put(view, length, table[code])
    }
    this.#advance(length)
    return true
  }

  #escape(bytes: Uint8Array, from: number, to: number): void {
    const view = this.#view
    const table = this.#table
    let length = this.length
    for (let at = from; at < to; at++) length = put(view, length, table[bytes[at]])
    this.#advance(length)
  }

  #advance(length: number): void {
    this.length = length
    if (length >= FULL) this.flush()
  }
}

/** Stores all four bytes of a table entry and steps over those that count, which needs no branch. */
function put(view: DataView, at: number, entry: number): number {
  view.setInt32(at, entry, true)
  return (at + (entry >> 24)) | 0
}

function ignore(): void {}
