import { Byte } from '../core/bytes.js'
import { Mark } from './marks.js'

/** A window's memory. Input and output share one block, because a single DataView is faster than two. */
export const enum Layout {
  /** How much of a body is scanned at a time. */
  WindowBytes = 16 * 1024,
  /** Leaves room in front for an escape that the previous window cut short. */
  Input = 8,
  Output = Input + WindowBytes + 8,
  Size = Output + WindowBytes + 16,
}

const NOT_YET = -2

/** Where a window starts, which decides what `=` and `&` mean. */
export const enum Position {
  BeforeValue,
  InValue,
  /** In a value that is decoded by itself, so that nothing ends it. */
  InLoneValue,
}

export const HEX_DIGITS = '0123456789abcdefABCDEF'

/** What a byte of UTF-8 adds to the length of its text, less one. */
const SKEW = new Int8Array(256).fill(-1, 0x80, 0xc0).fill(1, 0xf0)

/** For two hex digits read as one number: their byte, a bit that keeps it from being 0, and its skew. */
const ESCAPES = new Int16Array(1 << 16)
for (let high = 0; high < HEX_DIGITS.length; high++) {
  for (let low = 0; low < HEX_DIGITS.length; low++) {
    // The capitals come after the sixteen digits, and stand for the last six.
    const byte = ((high < 16 ? high : high - 6) << 4) | (low < 16 ? low : low - 6)
    ESCAPES[HEX_DIGITS.charCodeAt(high) | (HEX_DIGITS.charCodeAt(low) << 8)] = byte | (1 << 8) | (SKEW[byte] << 9)
  }
}

// Constants for testing the four bytes of a word at once.
const ONES = 0x01010101
const LOW_BITS = 0x7f7f7f7f
const HIGH_BITS = ~LOW_BITS
const PLUSES = Byte.Plus * ONES
const EQUAL_SIGNS = Byte.Equals * ONES
const PAST_AMPERSANDS = (Byte.Ampersand + 1) * ONES

/** Scans the input from `from` to `to`, or to a bad escape if that is an error, and returns the last row marked. */
export type Scan = (
  from: number,
  to: number,
  position: Position,
  spaceAsPlus: boolean,
  strictEscapes: boolean,
) => number

/**
 * The hot loop. It copies four bytes a step, turning `+` into a space without a branch, and stops only at
 * bytes that may mean something. Separators stay in the output, so that many fields can become one string.
 * It is a closure because V8 can then treat its memory as a constant, and `| 0` spares the overflow checks.
 */
export function createScan(view: DataView, marks: Int32Array): Scan {
  return (from, to, position, spaceAsPlus, strictEscapes) => {
    const plusToSpace = spaceAsPlus ? Byte.Plus ^ Byte.Space : 0
    let last = Layout.Input + to
    let read = Layout.Input + from
    let written = 0
    let skew = 0
    let row = Mark.Row
    let keyEnd = position === Position.BeforeValue ? NOT_YET : -1
    let keyEndInText = -1
    let keyEndInInput = -1
    view.setUint8(last, Byte.Ampersand) // so that the loop needs no test for the end
    marks[Mark.InputEnd] = from - 1

    for (;;) {
      let stops: number
      for (;;) {
        const word = view.getInt32(read, true)
        const notPlus = word ^ PLUSES
        const pluses = (~(((notPlus & LOW_BITS) + LOW_BITS) | notPlus) >>> 7) & ONES
        view.setInt32((Layout.Output + written) | 0, word ^ Math.imul(pluses, plusToSpace), true)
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
          view.setUint8((Layout.Output + written) | 0, entry)
          skew = (skew + (entry >> 9)) | 0
          read = (read + 3) | 0
          written = (written + 1) | 0
          if (next >> 24 !== Byte.Percent) break
          next = view.getInt32(read, true)
          entry = ESCAPES[(next >> 8) & 0xffff]
        }
        if (entry !== 0) continue
        if (strictEscapes) {
          last = read
          view.setUint8(last, Byte.Ampersand)
          continue
        }
        view.setUint8((Layout.Output + written) | 0, Byte.Percent)
      } else if (byte === Byte.Ampersand || byte === Byte.Equals) {
        if (keyEnd === NOT_YET) {
          keyEnd = written
          keyEndInText = (written + skew) | 0
          keyEndInInput = (read - Layout.Input) | 0
        }
        if (byte === Byte.Ampersand && (position !== Position.InLoneValue || read === last)) {
          marks[row + Mark.KeyEnd] = keyEnd
          marks[row + Mark.End] = written
          marks[row + Mark.TextKeyEnd] = keyEndInText
          marks[row + Mark.TextEnd] = written + skew
          marks[row + Mark.InputKeyEnd] = keyEndInInput
          marks[row + Mark.InputEnd] = read - Layout.Input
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
    return row
  }
}
