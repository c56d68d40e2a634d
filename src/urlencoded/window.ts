import { utf8Reader } from '#platform'
import { Byte, utf8Encoder } from '../core/bytes.js'
import { type Charset, UTF8 } from '../text/charset.js'
import { Mark } from './marks.js'
import { markPlain } from './plain.js'
import { createScan, HEX_DIGITS, Layout, Position } from './scan.js'

/**
 * Scratch memory that percent-decodes a piece of a body and marks where its keys and values end. It holds
 * nothing between two writes, so all tokenizers share one.
 */
export class Window {
  static #spare: Window | undefined

  readonly marks: Int32Array = new Int32Array((Layout.WindowBytes + 4) * Mark.Row).fill(-1, 0, Mark.Row)
  /** The row of the last segment, which no `&` has closed. */
  lastRow = 0
  /** Whether the scan stopped at a `%` without two hex digits. */
  badEscape = false
  /** The loaded text, if it is known to decode to itself. */
  verbatim: string | undefined
  #nextSpare: Window | undefined
  /** Where the decoded bytes are, which for a verbatim text is where it was loaded. */
  #output = Layout.Output
  readonly #memory = new ArrayBuffer(Layout.Size)
  readonly #view = new DataView(this.#memory)
  readonly #readUtf8 = utf8Reader(this.#memory)
  readonly #scan = createScan(this.#view, this.marks)
  readonly #input = new Uint8Array(this.#memory, Layout.Input, Layout.WindowBytes)

  /** A handler that parses something else finds the shared window taken, and gets another. */
  static borrow(): Window {
    const window = Window.#spare ?? new Window()
    Window.#spare = window.#nextSpare
    return window
  }

  giveBack(): void {
    this.verbatim = undefined
    this.#nextSpare = Window.#spare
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
      this.#view.setUint8(Layout.Input - start.length + at, start.charCodeAt(at))
  }

  /** The unfinished escape at the end of the input from `from` to `to`: `'%'`, `'%4'` or `''`. */
  openEscape(from: number, to: number): string {
    const last = to > from ? this.#view.getUint8(Layout.Input + to - 1) : 0
    if (last === Byte.Percent) return '%'
    if (to - 1 <= from || this.#view.getUint8(Layout.Input + to - 2) !== Byte.Percent) return ''
    const digit = String.fromCharCode(last)
    return HEX_DIGITS.includes(digit) ? `%${digit}` : ''
  }

  /** Whether the decoded bytes up to `to` cannot stop in the middle of a character. */
  endsInAscii(to: number): boolean {
    return this.#view.getUint8(this.#output + to - 1) < 0x80
  }

  /** A view of the loaded bytes. */
  input(length: number): Uint8Array {
    return this.#input.subarray(0, length)
  }

  /** A view of decoded bytes. */
  output(from: number, to: number): Uint8Array {
    return new Uint8Array(this.#memory, this.#output + from, to - from)
  }

  /** The text of decoded bytes. */
  text(from: number, to: number, charset: Charset): string {
    if (this.verbatim !== undefined) return this.verbatim.slice(from, to)
    if (charset !== UTF8) return charset.decode(this.output(from, to))
    return this.#readUtf8(this.#output + from, this.#output + to)
  }

  scan(from: number, to: number, position: Position, spaceAsPlus: boolean, strictEscapes: boolean): void {
    const plain = position === Position.BeforeValue && to === this.verbatim?.length ? this.verbatim : undefined
    this.#output = plain === undefined ? Layout.Output : Layout.Input
    this.lastRow =
      plain === undefined ? this.#scan(from, to, position, spaceAsPlus, strictEscapes) : markPlain(plain, this.marks)
    this.badEscape = this.marks[this.lastRow + Mark.InputEnd] < to
  }
}
