import { utf8Encoder } from '../bytes.js'
import type { Charset } from './charset.js'

// Shared numbers are const enums, which compile to literals. V8 reloads an exported constant at every use.
export const enum Byte {
  Space = 0x20,
  Percent = 0x25,
  Ampersand = 0x26,
  Plus = 0x2b,
  Equals = 0x3d,
}

/** How much of a body is scanned at a time. */
export const WINDOW_BYTES = 16 * 1024

// Input and output share one block, because a single DataView is faster than two.
const INPUT = 8 // leaves room in front for an escape that the previous window cut short
const OUTPUT = INPUT + WINDOW_BYTES + 8
const MEMORY_BYTES = OUTPUT + WINDOW_BYTES + 16

/**
 * Each segment between two `&` leaves one row of marks: where its key ends and where it ends. A bare key ends
 * with its segment. Row 0 stands before the window, so every segment starts one past the end in the row above.
 */
export const enum Mark {
  // In decoded bytes.
  KeyEnd,
  End,
  // In UTF-16 units, if those bytes are UTF-8.
  TextKeyEnd,
  TextEnd,
  // In bytes of input.
  InputKeyEnd,
  InputEnd,
  /** The length of a row. A row is named by the index at which it starts. */
  Row,
}

/** Where a row's segment starts, counted as its mark `end` is. */
export function startOf(marks: Int32Array, row: number, end: Mark = Mark.End): number {
  return marks[row - Mark.Row + end] + 1
}

const NOT_YET = -2

/** Where a window starts, which decides what `=` and `&` mean. */
export const enum Position {
  BeforeValue,
  InValue,
  /** In a value that is decoded by itself, so that nothing ends it. */
  InLoneValue,
}

const HEX_DIGITS = '0123456789abcdefABCDEF'

/** What a byte of UTF-8 adds to the length of its text, less one. */
const SKEW = Int8Array.from({ length: 256 }, (_, byte) => (byte >= 0xf0 ? 1 : byte >> 6 === 0b10 ? -1 : 0))

/** For two hex digits read as one number: their byte, a bit that keeps it from being 0, and its skew. */
const ESCAPES = new Int16Array(1 << 16)
for (const high of HEX_DIGITS) {
  for (const low of HEX_DIGITS) {
    const byte = Number.parseInt(high + low, 16)
    ESCAPES[high.charCodeAt(0) | (low.charCodeAt(0) << 8)] = byte | (1 << 8) | (SKEW[byte] << 9)
  }
}

// Constants for testing the four bytes of a word at once.
const ONES = 0x01010101
const LOW_BITS = 0x7f7f7f7f
const HIGH_BITS = ~LOW_BITS
const PLUSES = Byte.Plus * ONES
const EQUAL_SIGNS = Byte.Equals * ONES
const PAST_AMPERSANDS = (Byte.Ampersand + 1) * ONES

/**
 * Scratch memory that percent-decodes a piece of a body and marks where its keys and values end. It holds
 * nothing between two writes, so all tokenizers share one.
 */
export class Window {
  static readonly #spares: Window[] = []

  readonly marks: Int32Array = new Int32Array((WINDOW_BYTES + 4) * Mark.Row).fill(-1, 0, Mark.Row)
  /** The row of the last segment, which no `&` has closed. */
  lastRow = 0
  /** Whether the scan stopped at a `%` without two hex digits. */
  badEscape = false
  /** The loaded text, if it is known to decode to itself. */
  verbatim: string | undefined
  readonly #memory = new ArrayBuffer(MEMORY_BYTES)
  readonly #view = new DataView(this.#memory)
  readonly #input = new Uint8Array(this.#memory, INPUT, WINDOW_BYTES)

  /** A handler that parses something else finds the shared window taken, and gets another. */
  static borrow(): Window {
    return Window.#spares.pop() ?? new Window()
  }

  giveBack(): void {
    this.verbatim = undefined
    if (Window.#spares.length < 2) Window.#spares.push(this)
  }

  loadBytes(bytes: Uint8Array): void {
    this.#input.set(bytes)
  }

  /** Loads as much of the text as fits. */
  loadText(text: string): { read: number; written: number } {
    return utf8Encoder.encodeInto(text, this.#input)
  }

  /** Puts the start of an escape in front of what was loaded. */
  prepend(start: string): void {
    for (let at = 0; at < start.length; at++) this.#view.setUint8(INPUT - start.length + at, start.charCodeAt(at))
  }

  /** The unfinished escape at the end of the input from `from` to `to`: `'%'`, `'%4'` or `''`. */
  openEscape(from: number, to: number): string {
    const last = to > from ? this.#view.getUint8(INPUT + to - 1) : 0
    if (last === Byte.Percent) return '%'
    if (to - 1 <= from || this.#view.getUint8(INPUT + to - 2) !== Byte.Percent) return ''
    const digit = String.fromCharCode(last)
    return HEX_DIGITS.includes(digit) ? `%${digit}` : ''
  }

  /** A view of the loaded bytes. */
  input(length: number): Uint8Array {
    return this.#input.subarray(0, length)
  }

  /** A view of decoded bytes. */
  output(from: number, to: number): Uint8Array {
    return new Uint8Array(this.#memory, OUTPUT + from, to - from)
  }

  /** The text of decoded bytes. */
  text(from: number, to: number, charset: Charset): string {
    return this.verbatim === undefined ? charset.decode(this.output(from, to)) : this.verbatim.slice(from, to)
  }

  /**
   * The hot loop. It copies four bytes a step, turning `+` into a space without a branch, and stops only at
   * bytes that may mean something. Separators stay in the output, so that many fields can become one string.
   */
  scan(from: number, to: number, position: Position, spaceAsPlus: boolean, strictEscapes: boolean): void {
    const view = this.#view
    const marks = this.marks
    const plusToSpace = spaceAsPlus ? Byte.Plus ^ Byte.Space : 0
    let last = INPUT + to
    let read = INPUT + from
    let written = 0
    let skew = 0
    let row = Mark.Row
    let keyEnd = position === Position.BeforeValue ? NOT_YET : -1
    let keyEndInText = -1
    let keyEndInInput = -1
    view.setUint8(last, Byte.Ampersand) // so that the loop needs no test for the end
    marks[Mark.InputEnd] = from - 1
    this.badEscape = false

    for (;;) {
      let stops: number
      for (;;) {
        const word = view.getInt32(read, true)
        const notPlus = word ^ PLUSES
        const pluses = (~(((notPlus & LOW_BITS) + LOW_BITS) | notPlus) >>> 7) & ONES
        view.setInt32((OUTPUT + written) | 0, word ^ Math.imul(pluses, plusToSpace), true)
        // The lowest bit set is in the first byte that is `=`, not ASCII, or at most `&`, as `%` is.
        stops = (((word ^ EQUAL_SIGNS) - ONES) | word | (word - PAST_AMPERSANDS)) & HIGH_BITS
        if (stops !== 0) break
        read = (read + 4) | 0
        written = (written + 4) | 0
      }
      const passed = (31 - Math.clz32(stops & -stops)) >> 3
      read = (read + passed) | 0
      written = (written + passed) | 0

      let next = view.getInt32(read, true)
      const byte = next & 0xff
      if (byte === Byte.Percent) {
        let entry = ESCAPES[(next >> 8) & 0xffff]
        while (entry !== 0) {
          view.setUint8((OUTPUT + written) | 0, entry)
          skew = (skew + (entry >> 9)) | 0
          read = (read + 3) | 0
          written = (written + 1) | 0
          if (next >> 24 !== Byte.Percent) break
          next = view.getInt32(read, true)
          entry = ESCAPES[(next >> 8) & 0xffff]
        }
        if (entry !== 0) continue
        if (strictEscapes) {
          this.badEscape = true
          last = read
          view.setUint8(last, Byte.Ampersand)
          continue
        }
        view.setUint8((OUTPUT + written) | 0, Byte.Percent)
      } else if (byte === Byte.Ampersand || byte === Byte.Equals) {
        if (keyEnd === NOT_YET) {
          keyEnd = written
          keyEndInText = (written + skew) | 0
          keyEndInInput = (read - INPUT) | 0
        }
        if (byte === Byte.Ampersand && (position !== Position.InLoneValue || read === last)) {
          marks[row + Mark.KeyEnd] = keyEnd
          marks[row + Mark.End] = written
          marks[row + Mark.TextKeyEnd] = keyEndInText
          marks[row + Mark.TextEnd] = written + skew
          marks[row + Mark.InputKeyEnd] = keyEndInInput
          marks[row + Mark.InputEnd] = read - INPUT
          if (read === last) break
          row = (row + Mark.Row) | 0
          keyEnd = NOT_YET
        }
      } else {
        skew = (skew + SKEW[byte]) | 0
      }
      read = (read + 1) | 0
      written = (written + 1) | 0
    }
    this.lastRow = row
  }
}
