import { utf8Reader } from '#platform'
import { Byte, type Chunk, utf8Encoder } from '../core/bytes.js'

/** Where a table of escapes starts. `EscapedSpace` combines with each of the others. */
export const enum Style {
  Default = 0,
  EscapedSpace = 256,
  Whatwg = 512,
  Php = 1024,
}

/** For each style and byte, what stands for it: up to three characters, and their number in the top byte. */
const ESCAPES = new Int32Array(Style.Php + Style.Whatwg)
/** The bytes that stand for themselves in every style. */
const KEPT = new Uint8Array(256)

// This runs at every start-up, so it makes no strings and fills the other styles by copying.
const hexDigit = (value: number): number => value + (value < 10 ? 0x30 : 0x37)
const alone = (byte: number): number => byte | (1 << 24)
for (let byte = 0; byte < 256; byte++) {
  ESCAPES[byte] = Byte.Percent | (hexDigit(byte >> 4) << 8) | (hexDigit(byte & 15) << 16) | (3 << 24)
}
for (const byte of utf8Encoder.encode('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-')) {
  ESCAPES[byte] = alone(byte)
  KEPT[byte] = 1
}
ESCAPES.copyWithin(Style.EscapedSpace, 0, Style.EscapedSpace)
ESCAPES[Byte.Space] = alone(Byte.Plus)
for (const style of [Style.Whatwg, Style.Php]) ESCAPES.copyWithin(style, 0, Style.Whatwg)
for (const spacing of [Style.Default, Style.EscapedSpace]) {
  ESCAPES[spacing + 0x7e] = alone(0x7e) // ~
  ESCAPES[spacing + Style.Whatwg + 0x2a] = alone(0x2a) // *
}

/** How many bytes are escaped at a time. */
const PIECE = 8 * 1024
const FULL = 64 * 1024
/** Up to this length, reading a string's characters is faster than a call that turns it into bytes. */
const SHORT_TEXT = 48

// All writers share this memory: V8 runs the loops below twice as fast on buffers that are constants.
const INPUT_BYTES = new Uint8Array(PIECE)
const INPUT = new DataView(INPUT_BYTES.buffer)
const OUTPUT_MEMORY = new ArrayBuffer(FULL + 4 * PIECE)
const OUTPUT = new DataView(OUTPUT_MEMORY)
const readOutput = utf8Reader(OUTPUT_MEMORY)

/** The writer whose bytes are in the output. */
let owner: Writer | undefined

/** Writes urlencoded fields. It hands its bytes to `drain` when there are many, or when another writer needs the memory. */
export class Writer {
  /** What has been flushed, if there is no `drain`. */
  text = ''
  readonly #style: Style
  readonly #drain: ((bytes: Uint8Array) => void) | undefined
  #length = 0
  #hasFields = false

  /** The bytes that `drain` gets are valid only until it returns. */
  constructor(style: Style, drain?: (bytes: Uint8Array) => void) {
    this.#style = style
    this.#drain = drain
  }

  /** Writes a key and its `=`. */
  startField(key: string): void {
    this.#claim()
    if (this.#hasFields) OUTPUT.setUint8(this.#length++, Byte.Ampersand)
    this.#hasFields = true
    this.#writeText(key)
    OUTPUT.setUint8(this.#length++, Byte.Equals)
  }

  write(value: Chunk): void {
    this.#claim()
    if (typeof value === 'string') this.#writeText(value)
    else {
      for (let at = 0; at < value.length; at += PIECE) {
        INPUT_BYTES.set(value.subarray(at, at + PIECE))
        this.#advance(escapeInput(Math.min(PIECE, value.length - at), this.#length, this.#style))
      }
    }
  }

  flush(): void {
    if (owner !== this) return
    owner = undefined
    this.#empty()
  }

  #claim(): void {
    if (owner === this) return
    owner?.flush()
    owner = this
  }

  #writeText(text: string): void {
    const end = text.length <= SHORT_TEXT ? escapeAscii(text, this.#length, this.#style) : -1
    if (end !== -1) this.#advance(end)
    else {
      for (let at = 0; at < text.length; ) {
        // The slice is one unit longer than can fit, so it never cuts a surrogate pair that gets written.
        const { read, written } = utf8Encoder.encodeInto(text.slice(at, at + PIECE + 1), INPUT_BYTES)
        this.#advance(escapeInput(written, this.#length, this.#style))
        at += read
      }
    }
  }

  #advance(length: number): void {
    this.#length = length
    if (length >= FULL) this.#empty()
  }

  #empty(): void {
    const length = this.#length
    this.#length = 0
    if (this.#drain === undefined) this.text += readOutput(0, length)
    else if (length > 0) this.#drain(new Uint8Array(OUTPUT_MEMORY, 0, length))
  }
}

/** Escapes the text into the output from `at` on. Returns where it ends, or -1 if the text is not ASCII. */
function escapeAscii(text: string, at: number, style: Style): number {
  for (let read = 0; read < text.length; read++) {
    const code = text.charCodeAt(read)
    if (code > 0x7f) return -1
    at = put(at, style | code)
  }
  return at
}

/** Escapes `length` bytes of the input into the output from `at` on, and returns where they end. */
function escapeInput(length: number, at: number, style: Style): number {
  let read = 0
  // Ids and tokens need no escapes. Only the start is tested for that, since more tests would slow all other text.
  for (; read + 4 <= length && isKept(INPUT.getInt32(read, true)); read += 4, at += 4) {
    OUTPUT.setInt32(at, INPUT.getInt32(read, true), true)
  }
  for (; read + 4 <= length; read += 4) {
    const word = INPUT.getInt32(read, true)
    at = put(at, style | (word & 0xff))
    at = put(at, style | ((word >> 8) & 0xff))
    at = put(at, style | ((word >> 16) & 0xff))
    at = put(at, style | (word >>> 24))
  }
  for (; read < length; read++) at = put(at, style | INPUT.getUint8(read))
  return at
}

const isKept = (word: number): boolean =>
  (KEPT[word & 0xff] & KEPT[(word >> 8) & 0xff] & KEPT[(word >> 16) & 0xff] & KEPT[word >>> 24]) !== 0

/** Stores all four bytes of an escape's entry and steps over those that count, which needs no branch. */
const put = (at: number, entry: number): number => {
  const characters = ESCAPES[entry]
  OUTPUT.setInt32(at, characters, true)
  return (at + (characters >> 24)) | 0
}
