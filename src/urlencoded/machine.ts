import { NO_BYTES } from '../core/bytes.js'
import type { FullLimits } from '../core/limits.js'
import { invalidEscape, invalidText, tooLarge, tooManyFields } from '../format/faults.js'
import type { Settings } from '../format/settings.js'
import type { Handlers, Run } from '../format/tokenizer.js'
import { REPLACEMENT, UTF8 } from '../text/charset.js'
import { Token } from '../text/token.js'
import { Mark, startOf } from './marks.js'
import { cutRun, RUN_BYTES } from './run.js'
import { Position } from './scan.js'
import type { Window } from './window.js'

const enum State {
  BetweenFields,
  Key,
  Value,
  StreamedValue,
  SkippedValue,
}

/** Follows the marks of one window after another, enforces the limits, and calls the handlers. */
export class Machine {
  /** Whether the bytes now arriving came as non-ASCII characters, to which the charset does not apply. */
  literal = false
  readonly limits: FullLimits
  readonly #handlers: Handlers
  readonly #settings: Settings
  #state = State.BetweenFields
  #fields = 0
  /** The current field's key, once it has ended. */
  #key: string | undefined
  /** Where in the body the current key or value began. */
  #tokenOffset = 0
  #token: Token | undefined
  /** False once the charset has shown characters of several bytes, for which there are no marks. */
  #runsFit = true

  constructor(handlers: Handlers, settings: Settings) {
    this.#handlers = handlers
    this.#settings = settings
    this.limits = settings.limits
  }

  get position(): Position {
    if (this.#key === undefined) return Position.BeforeValue
    // Only a lone value has no field.
    return this.#fields === 0 ? Position.InLoneValue : Position.InValue
  }

  get skipping(): boolean {
    return this.#state === State.SkippedValue
  }

  /** Begins a value that belongs to no field. */
  startLoneValue(): void {
    this.#startValue('')
  }

  /**
   * Takes in a scanned window whose input starts `offset` bytes into the body. `inEscape` says that an escape
   * follows which is not yet complete, and `closed` that nothing follows.
   */
  walk(window: Window, offset: number, inEscape: boolean, closed: boolean): void {
    const { badEscape, lastRow } = window
    const openRow = closed && !badEscape ? lastRow + Mark.Row : lastRow
    const runRows = openRow === lastRow && this.#mayJoinRun(window) ? lastRow + Mark.Row : openRow
    let row: number = Mark.Row
    while (row < runRows) {
      const runEnd: number =
        this.#state === State.BetweenFields && this.#runsFit ? this.#runEnd(window.marks, row, runRows) : row
      if (runEnd > row && this.#takeRun(window, row, runEnd, runEnd > openRow, offset)) row = runEnd
      else {
        const stop = Math.max(runEnd, row + Mark.Row)
        for (; row < stop; row += Mark.Row) this.#takeSegment(window, row, offset, row < openRow)
      }
    }
    if (openRow > lastRow) return
    if (row === lastRow) this.#takeSegment(window, lastRow, offset, false)
    if (!inEscape && !badEscape) return

    // Whatever the escape turns out to be, it is one more byte, and a limit that it breaks is known now.
    const escapeOffset = offset + window.marks[lastRow + Mark.InputEnd]
    if (this.#state === State.BetweenFields) this.#startField(escapeOffset)
    if (this.#state === State.Key || this.#state === State.Value) this.#checkRoom(1)
    if (badEscape) throw invalidEscape(this.#key, escapeOffset)
  }

  /** Ends the body outside a window, with the last bytes of its last value, unless that takes a scan. */
  close(bytes: Uint8Array = NO_BYTES): boolean {
    if (this.#state === State.Value) this.#endValue(bytes)
    return this.#state === State.BetweenFields
  }

  /** More decoded bytes of the current key or value. */
  append(bytes: Uint8Array): void {
    if (bytes.length === 0 || this.#state === State.SkippedValue) return
    if (this.#state === State.StreamedValue) {
      if (this.#handlers.valueView) this.#handlers.valueView(bytes, false)
      else this.#handlers.valueData?.(new Uint8Array(bytes))
      return
    }
    this.#checkRoom(bytes.length)
    this.#token ??= new Token(this.#settings.strictText)
    this.#token.append(bytes, this.literal ? UTF8 : this.#settings.charset)
  }

  /** Whether the open segment can be cut from a run too, which saves a small form two of its three strings. */
  #mayJoinRun(window: Window): boolean {
    const { marks, lastRow } = window
    const { only, stream } = this.#settings
    const end = marks[lastRow + Mark.End]
    const hasValue = marks[lastRow + Mark.KeyEnd] >= 0 && marks[lastRow + Mark.KeyEnd] < end
    return hasValue && only === undefined && stream === undefined && window.endsInAscii(end)
  }

  /** The row after the whole fields, from `row` on, that fit in one run and break no limit. */
  #runEnd(marks: Int32Array, row: number, openRow: number): number {
    const { keyBytes, valueBytes, fields } = this.limits
    const rowLimit = Math.min(openRow, row + (fields - this.#fields) * Mark.Row) | 0
    const byteLimit = startOf(marks, row) + RUN_BYTES
    for (; row < rowLimit && marks[row + Mark.End] <= byteLimit; row += Mark.Row) {
      const keyEnd = marks[row + Mark.KeyEnd]
      if (keyEnd - startOf(marks, row) > keyBytes || marks[row + Mark.End] - keyEnd - 1 > valueBytes) break
    }
    return row
  }

  /** Delivers a run, unless the marks do not fit its text, as with broken UTF-8 or a two-byte charset. */
  #takeRun(window: Window, row: number, runEnd: number, endsOpen: boolean, offset: number): boolean {
    const { marks } = window
    const { charset, only, stream } = this.#settings
    const handlers = this.#handlers
    const lastRow = runEnd - Mark.Row
    const text = window.text(startOf(marks, row), marks[lastRow + Mark.End], charset)
    if (text.includes(REPLACEMENT)) return false
    const keyEnd = charset === UTF8 ? Mark.TextKeyEnd : Mark.KeyEnd
    const end = charset === UTF8 ? Mark.TextEnd : Mark.End
    const origin = startOf(marks, row, end)
    this.#runsFit = text.length === marks[lastRow + end] - origin
    if (!this.#runsFit) return false

    const run: Run = { text, marks, from: row + keyEnd, to: (endsOpen ? lastRow : runEnd) + keyEnd, origin }
    if (only !== undefined || stream !== undefined) this.#selectFromRun(window, row, run)
    else this.#fields += handlers.run ? handlers.run(run) : cutRun(run, handlers)
    if (!endsOpen) return true

    const valueStart = marks[lastRow + keyEnd] - origin + 1
    this.#fields++
    this.#startValue(text.slice(startOf(marks, lastRow, end) - origin, valueStart - 1))
    this.#tokenOffset = offset + marks[lastRow + Mark.InputKeyEnd] + 1
    this.#token ??= new Token(this.#settings.strictText)
    this.#token.begin(text.slice(valueStart), marks[lastRow + Mark.End] - marks[lastRow + Mark.KeyEnd] - 1)
    return true
  }

  /** Delivers a run's fields as `only` and `stream` choose. */
  #selectFromRun(window: Window, row: number, run: Run): void {
    const { marks } = window
    const handlers = this.#handlers
    const field = (key: string, value: string): void => {
      // Empty segments have a row but are no field.
      while (marks[row + Mark.End] === startOf(marks, row)) row += Mark.Row
      if (this.#startValue(key) === State.Value) handlers.field?.(key, value)
      else this.#takeValue(window, row, true)
      row += Mark.Row
    }
    this.#fields += cutRun(run, { field })
    this.#endField()
  }

  /** Takes in one segment, which may have begun in an earlier window and, unless `closed`, goes on. */
  #takeSegment(window: Window, row: number, offset: number, closed: boolean): void {
    const { marks } = window
    const start = startOf(marks, row)
    const keyEnd = marks[row + Mark.KeyEnd]
    const end = marks[row + Mark.End]
    if (this.#state === State.BetweenFields) {
      if (end === start) return
      this.#startField(offset + startOf(marks, row, Mark.InputEnd))
    }
    if (this.#state === State.Key) {
      const bytes = window.output(start, keyEnd)
      if (keyEnd === end && !closed) {
        this.append(bytes)
        return
      }
      this.#startValue(this.#endToken(bytes))
      this.#tokenOffset = offset + marks[row + Mark.InputKeyEnd] + 1
    }
    this.#takeValue(window, row, closed)
  }

  #takeValue(window: Window, row: number, closed: boolean): void {
    const start = window.marks[row + Mark.KeyEnd] + 1
    const end = window.marks[row + Mark.End]
    const bytes = start < end && !this.skipping ? window.output(start, end) : NO_BYTES
    if (closed && this.#state === State.Value) this.#endValue(bytes)
    else {
      this.append(bytes)
      if (!closed) return
      if (this.#state === State.StreamedValue) this.#handlers.valueEnd?.()
      this.#endField()
    }
  }

  #endValue(bytes: Uint8Array): void {
    const value = this.#endToken(bytes)
    this.#handlers.field?.(this.#key as string, value)
    this.#endField()
  }

  #startField(offset: number): void {
    if (++this.#fields > this.limits.fields) throw tooManyFields(offset, this.limits.fields)
    this.#state = State.Key
    this.#tokenOffset = offset
  }

  #startValue(key: string): State {
    const { only, stream } = this.#settings
    this.#key = key
    if (only && !only(key)) this.#state = State.SkippedValue
    else this.#state = stream?.(key) ? State.StreamedValue : State.Value
    if (this.#state === State.StreamedValue) this.#handlers.valueStart?.(key)
    return this.#state
  }

  #endField(): void {
    this.#state = State.BetweenFields
    this.#key = undefined
  }

  /** The text of the current key or value, whose last bytes these are. */
  #endToken(bytes: Uint8Array): string {
    const { charset, strictText } = this.#settings
    let text: string | undefined
    if (this.#token?.length) {
      this.append(bytes)
      text = this.#token.takeText()
    } else {
      this.#checkRoom(bytes.length)
      text = charset.toText(bytes, strictText)
    }
    if (text === undefined) throw invalidText(this.#key, this.#tokenOffset, charset.name)
    return text
  }

  #checkRoom(bytes: number): void {
    const limit = this.#key === undefined ? this.limits.keyBytes : this.limits.valueBytes
    if ((this.#token?.length ?? 0) + bytes > limit) throw tooLarge(this.#key, this.#tokenOffset, limit)
  }
}
