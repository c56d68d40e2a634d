import { NO_BYTES, SLICE_BYTES, utf8Encoder } from '../core/bytes.js'
import { FormError } from '../core/errors.js'
import { ALPHABET, PAD } from './encoder.js'

const INVALID = -1
const LINE_BREAK = -2
const PADDING = -3

/** Each character's six bits, or what else it is. */
const SEXTETS = new Int8Array(256).fill(INVALID)
for (const [sextet, character] of ALPHABET.entries()) SEXTETS[character] = sextet
// The URL-safe alphabet; a space, which is the `+` that a sender forgot to escape; and line breaks.
const OTHERS = { '-': 62, _: 63, ' ': 62, '\r': LINE_BREAK, '\n': LINE_BREAK }
for (const [character, sextet] of Object.entries(OTHERS)) SEXTETS[character.charCodeAt(0)] = sextet
SEXTETS[PAD] = PADDING

/** For two characters read as one number, their twelve bits, or `INVALID` unless both have six. */
const PAIRS = new Int16Array(1 << 16).fill(INVALID)
const DIGITS = [...SEXTETS.keys()].filter((character) => SEXTETS[character] >= 0)
for (const first of DIGITS) {
  for (const second of DIGITS) PAIRS[first | (second << 8)] = (SEXTETS[first] << 6) | SEXTETS[second]
}

const SCHEME = 'data:'
const LONGEST_PREFIX = 1024
const NOT_BASE64_URL = 'starts as a data URL, but has no ;base64, in it'

// All decoders share this memory: V8 runs the loop twice as fast on buffers that are constants.
const INPUT_BYTES = new Uint8Array(SLICE_BYTES + SCHEME.length)
const INPUT = new DataView(INPUT_BYTES.buffer)
const OUTPUT_BYTES = new Uint8Array(SLICE_BYTES)
const OUTPUT = new DataView(OUTPUT_BYTES.buffer)

/** Decodes whole groups of four ordinary characters for as long as they last, and returns how many. */
function decodeGroups(from: number, to: number, written: number): number {
  let read = from
  for (; read <= to - 4; read = (read + 4) | 0, written = (written + 3) | 0) {
    const word = INPUT.getInt32(read, true)
    const group = (PAIRS[word & 0xffff] << 12) | PAIRS[word >>> 16]
    if (group < 0) break
    OUTPUT.setInt32(written, group << 8)
  }
  return (read - from) >> 2
}

/** Decodes base64 that may be cut anywhere, a slice at a time. */
export class Base64Decoder {
  /** The input so far, for as long as it may be the start of a data URL. */
  #prefix: string | undefined = ''
  #offset = 0
  /** The sextets that do not make a group of four yet. */
  #group = 0
  #sextets = 0
  #pads = 0
  readonly #key: string | undefined
  readonly #start: number

  /** For base64 within a body, errors give its field's key and count from its `start` there. */
  constructor(key?: string, start = 0) {
    this.#key = key
    this.#start = start
  }

  /** `take` gets the bytes, even those before a fault. They are valid only during the call. */
  write(chunk: Uint8Array, take: (bytes: Uint8Array) => void): void {
    this.#decode(this.#prefix === undefined ? chunk : this.#skipPrefix(chunk), take)
  }

  end(): Uint8Array {
    if (this.#prefix?.includes(':')) throw this.#invalid(NOT_BASE64_URL, 0)
    let head = NO_BYTES
    // Input such as "dat" or "data" was held back as the possible start of a data URL, and is base64 after all.
    this.#decode(utf8Encoder.encode(this.#prefix ?? ''), (bytes) => {
      head = bytes
    })
    const sextets = this.#sextets
    if (sextets === 0) return head
    // An encoder leaves the spare bits zero, so input that ends in any other way has been cut.
    const bytes = this.#group << (6 * (4 - sextets))
    const spare = bytes & (0xffffff >> (8 * (sextets - 1)))
    if (sextets === 1 || spare !== 0 || (this.#pads > 0 && sextets + this.#pads < 4)) {
      throw this.#invalid('is cut short', 0)
    }
    return Uint8Array.of(bytes >> 16, bytes >> 8).slice(0, sextets - 1)
  }

  /** What there is to decode after the prefix, if any, of a data URL. */
  #skipPrefix(chunk: Uint8Array): Uint8Array {
    const held = this.#prefix as string
    const upTo = (length: number): string =>
      held + String.fromCharCode(...chunk.subarray(0, Math.max(0, length - held.length)))
    if (!SCHEME.startsWith(upTo(SCHEME.length).slice(0, SCHEME.length).toLowerCase())) {
      this.#prefix = undefined
      return held === '' ? chunk : Uint8Array.from([...utf8Encoder.encode(held), ...chunk])
    }
    const start = upTo(LONGEST_PREFIX)
    const length = start.indexOf(',') + 1
    if (length === 0 && start.length < LONGEST_PREFIX) {
      this.#prefix = start
      return NO_BYTES
    }
    if (!/;base64,$/i.test(start.slice(0, length))) throw this.#invalid(NOT_BASE64_URL, 0)
    this.#prefix = undefined
    this.#offset = length
    return chunk.subarray(length - held.length)
  }

  #decode(input: Uint8Array, take: (bytes: Uint8Array) => void): void {
    const length = input.length
    INPUT_BYTES.set(input)
    let written = 0
    try {
      for (let read = 0; read < length; read++) {
        if (this.#sextets === 0) {
          const groups = decodeGroups(read, length, written)
          read += 4 * groups
          written += 3 * groups
        }
        if (read === length || !this.#take(SEXTETS[input[read]], read)) continue
        OUTPUT.setInt32(written, this.#group << 8)
        written += 3
      }
      this.#offset += length
    } finally {
      take(OUTPUT_BYTES.subarray(0, written))
    }
  }

  /** Takes one character, and says whether it completes a group. */
  #take(sextet: number, at: number): boolean {
    if (sextet === LINE_BREAK) return false
    if (sextet === INVALID) throw this.#invalid('has a character that is not base64', at)
    if (sextet === PADDING) {
      if (this.#sextets < 2 || this.#sextets + ++this.#pads > 4) {
        throw this.#invalid('has padding in the wrong place', at)
      }
      return false
    }
    if (this.#pads > 0) throw this.#invalid('goes on after its padding', at)
    this.#group = ((this.#sextets === 0 ? 0 : this.#group) << 6) | sextet
    this.#sextets = (this.#sextets + 1) % 4
    return this.#sextets === 0
  }

  #invalid(fault: string, at: number): FormError {
    const details = { key: this.#key, offset: this.#start + this.#offset + at }
    return new FormError('ERR_FORM_INVALID_BASE64', `The base64 ${fault}`, details)
  }
}
