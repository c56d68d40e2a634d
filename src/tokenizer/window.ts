import { utf8Encoder } from '../bytes.js'

export const AMPERSAND = 0x26
export const PERCENT = 0x25
export const PLUS = 0x2b
const EQUALS = 0x3d
const SPACE = 0x20

/** How much of a body is scanned at a time. With its output and marks, it fits the first-level cache. */
export const WINDOW_BYTES = 16 * 1024

// Input and output share one block, because a single DataView is faster than two.
const INPUT = 8 // leaves room in front for an escape that the previous window cut short
const OUTPUT = INPUT + WINDOW_BYTES + 8
const MEMORY_BYTES = OUTPUT + WINDOW_BYTES + 16

// Each segment between two `&` leaves one row of marks: where its key ends and where it ends, counted in
// decoded bytes, in UTF-16 units if those bytes are UTF-8, and in bytes of input. A bare key ends where its
// segment ends. Row 0 stands before the window, so that every segment starts one past the row above it.
export const KEY_END = 0
export const END = 1
export const IN_TEXT = 2
export const IN_INPUT = 4
export const ROW = 6

const NOT_YET = -2

/** Where a window starts, which decides what `=` and `&` mean. */
export enum Position {
  BeforeValue,
  InValue,
  /** In a value that is decoded by itself, so that nothing ends it. */
  InLoneValue,
}

/** The value of each hex digit, and -1 for every other byte. */
const HEX = Int8Array.from({ length: 256 }, (_, byte) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(byte).toLowerCase()),
)

/** What a byte of UTF-8 adds to the length of its text, less one. */
const SKEW = Int8Array.from({ length: 256 }, (_, byte) => (byte >= 0xf0 ? 1 : byte >> 6 === 0b10 ? -1 : 0))

// Constants for testing the four bytes of a word at once.
const ONES = 0x01010101
const LOW_BITS = 0x7f7f7f7f
const HIGH_BITS = ~LOW_BITS
const PLUSES = PLUS * ONES
const EQUAL_SIGNS = EQUALS * ONES
const PAST_AMPERSANDS = (AMPERSAND + 1) * ONES

/**
 * Scratch memory that percent-decodes a piece of a body and marks where its keys and values end. It holds
 * nothing between two writes, so all tokenizers share one.
 */
export class Window {
  static #spare: Window | undefined

  readonly marks: Int32Array = new Int32Array((WINDOW_BYTES + 4) * ROW).fill(-1, 0, ROW)
  /** The row of the last segment, which no `&` has closed. */
  lastRow = 0
  /** Whether the scan stopped at a `%` without two hex digits. */
  badEscape = false
  readonly #memory = new ArrayBuffer(MEMORY_BYTES)
  readonly #view = new DataView(this.#memory)
  readonly #input = new Uint8Array(this.#memory, INPUT, WINDOW_BYTES)

  /** A handler that parses something else finds the shared window taken, and gets another. */
  static borrow(): Window {
    const window = Window.#spare ?? new Window()
    Window.#spare = undefined
    return window
  }

  giveBack(): void {
    Window.#spare = this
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
    for (let at = 0; at < start.length; at++)
      this.#view.setUint8(INPUT - start.length + at, start.charCodeAt(at))
  }

  /** The unfinished escape at the end of the input from `from` to `to`: `'%'`, `'%4'` or `''`. */
  openEscape(from: number, to: number): string {
    const last = to > from ? this.#view.getUint8(INPUT + to - 1) : 0
    if (last === PERCENT) return '%'
    const open = HEX[last] >= 0 && to - 1 > from && this.#view.getUint8(INPUT + to - 2) === PERCENT
    return open ? String.fromCharCode(PERCENT, last) : ''
  }

  /** A view of the loaded bytes. */
  input(length: number): Uint8Array {
    return this.#input.subarray(0, length)
  }

  /** A view of decoded bytes. */
  output(from: number, to: number): Uint8Array {
    return new Uint8Array(this.#memory, OUTPUT + from, to - from)
  }

  /**
   * The hot loop. It copies four bytes a step, turning `+` into a space without a branch, and stops only at
   * bytes that may mean something. Separators stay in the output, so that many fields can become one string.
   */
  scan(from: number, to: number, position: Position, spaceAsPlus: boolean, strictEscapes: boolean): void {
    const view = this.#view
    const marks = this.marks
    const plusToSpace = spaceAsPlus ? PLUS ^ SPACE : 0
    let last = INPUT + to
    let read = INPUT + from
    let written = 0
    let skew = 0
    let row = ROW
    let keyEnd = position === Position.BeforeValue ? NOT_YET : -1
    let keyEndInText = -1
    let keyEndInInput = -1
    view.setUint8(last, AMPERSAND) // so that the loop needs no test for the end
    marks[END + IN_INPUT] = from - 1
    this.badEscape = false

    for (;;) {
      const word = view.getInt32(read, true)
      const notPlus = word ^ PLUSES
      const pluses = (~(((notPlus & LOW_BITS) + LOW_BITS) | notPlus) >>> 7) & ONES
      view.setInt32((OUTPUT + written) | 0, word ^ Math.imul(pluses, plusToSpace), true)
      // The lowest bit set is in the first byte that is `=`, not ASCII, or at most `&`, as `%` is.
      const stops = (((word ^ EQUAL_SIGNS) - ONES) | word | (word - PAST_AMPERSANDS)) & HIGH_BITS
      if (stops === 0) {
        read = (read + 4) | 0
        written = (written + 4) | 0
        continue
      }
      const passed = (31 - Math.clz32(stops & -stops)) >> 3
      read = (read + passed) | 0
      written = (written + passed) | 0

      const byte = view.getUint8(read)
      if (byte === PERCENT) {
        let decoded: number
        do {
          decoded = (HEX[view.getUint8((read + 1) | 0)] << 4) | HEX[view.getUint8((read + 2) | 0)]
          if (decoded < 0) break
          view.setUint8((OUTPUT + written) | 0, decoded)
          skew = (skew + SKEW[decoded]) | 0
          read = (read + 3) | 0
          written = (written + 1) | 0
        } while (view.getUint8(read) === PERCENT)
        if (decoded >= 0) continue
        if (strictEscapes) {
          this.badEscape = true
          last = read
          view.setUint8(last, AMPERSAND)
          continue
        }
        view.setUint8((OUTPUT + written) | 0, PERCENT)
      } else if (byte === AMPERSAND || byte === EQUALS) {
        if (keyEnd === NOT_YET) {
          keyEnd = written
          keyEndInText = (written + skew) | 0
          keyEndInInput = (read - INPUT) | 0
        }
        if (byte === AMPERSAND && (position !== Position.InLoneValue || read === last)) {
          marks[row + KEY_END] = keyEnd
          marks[row + END] = written
          marks[row + KEY_END + IN_TEXT] = keyEndInText
          marks[row + END + IN_TEXT] = written + skew
          marks[row + KEY_END + IN_INPUT] = keyEndInInput
          marks[row + END + IN_INPUT] = read - INPUT
          if (read === last) break
          row = (row + ROW) | 0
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
