import { FormError, quote } from '../core/errors.js'
import type { Handlers } from '../urlencoded/machine.js'
import type { Outlet } from './intake.js'
import type { Field, StreamedField } from './options.js'
import { type OpenStream, Value } from './value.js'

/**
 * The fields of one slice, waiting for a reader. The next slice is held back until they are gone, a field
 * until the streamed value before it is settled, and the end or the error until everything else is out.
 */
export class Backlog<Stream> implements Outlet, Handlers {
  readonly handlers: Handlers = this
  /** How the body ended, once it has. `'cut'` is a failure in the middle of a streamed value. */
  outcome: 'finished' | 'failed' | 'cut' | 'aborted' | undefined
  error: unknown
  readonly #openStream: OpenStream<Stream>
  readonly #serve: () => void
  /** A key and its value, in turn. Objects made this early would outlive a garbage collection. */
  #items: (string | Value<Stream>)[] = []
  #next = 0
  #writing: Value<Stream> | undefined
  #reading: Value<Stream> | undefined
  #resume: (() => void) | undefined
  #updating = false
  #stale = false

  /** `serve` is called whenever the reader might find something new. */
  constructor(openStream: OpenStream<Stream>, serve: () => void) {
    this.#openStream = openStream
    this.#serve = serve
  }

  /** Whether everything so far has been delivered. */
  get isEmpty(): boolean {
    return this.#next === this.#items.length && this.#reading?.settled !== false
  }

  get failed(): boolean {
    return this.outcome !== undefined && this.outcome !== 'finished'
  }

  field(key: string, value: string): void {
    this.#items.push(key, value)
  }

  valueStart(key: string): void {
    this.#writing = new Value(key, () => this.update())
    this.#items.push(key, this.#writing)
  }

  valueView(bytes: Uint8Array): void {
    this.#writing?.write(bytes)
  }

  valueEnd(): void {
    if (this.#writing) this.#writing.whole = true
    this.#writing = undefined
  }

  pace(): Promise<void> | undefined {
    this.update()
    if (this.#wantsSlice()) return undefined
    return new Promise((resolve) => {
      this.#resume = resolve
    })
  }

  finish(): void {
    this.outcome = 'finished'
    this.update()
  }

  fail(error: unknown): void {
    this.#end(this.#writing ? 'cut' : 'failed', error)
  }

  abort(reason: unknown): void {
    this.#reading?.fail(reason)
    this.#items = []
    this.#next = 0
    this.#end('aborted', reason)
  }

  /** The next field, if one is due. */
  shift(): Field | StreamedField<Stream> | undefined {
    if (this.#reading !== undefined) {
      if (!this.#reading.settled) return undefined
      this.#reading = undefined
    }
    if (this.#next === this.#items.length) {
      if (this.#next > 0) this.#items = []
      this.#next = 0
      this.#release()
      return undefined
    }
    const key = this.#items[this.#next++] as string
    const value = this.#items[this.#next++]
    if (typeof value === 'string') return { key, value }
    this.#reading = value
    return { key, stream: value.open(this.#openStream) }
  }

  /** Skips the value that was handed out last, unless somebody has taken it. */
  skipUntaken(): void {
    const value = this.#reading
    if (value === undefined || value.settled || value.isTaken) return
    const message = `The value of ${quote(value.key)} was skipped; start reading it before going on to the next field`
    value.fail(new FormError('ERR_FORM_VALUE_SKIPPED', message, { key: value.key }))
  }

  /** Moves on whatever can move. Users' code runs in here and may ask for it again, so it loops. */
  update(): void {
    this.#stale = true
    if (this.#updating) return
    this.#updating = true
    try {
      while (this.#stale) {
        this.#stale = false
        this.#reading?.flush()
        this.#serve()
      }
    } finally {
      this.#updating = false
    }
    this.#release()
  }

  #end(outcome: typeof this.outcome, error: unknown): void {
    this.outcome = outcome
    this.error = error
    this.#writing?.fail(error)
    this.update()
  }

  #wantsSlice(): boolean {
    if (this.outcome) return true
    if (this.#next < this.#items.length) return false
    const value = this.#reading
    return value === undefined || value.settled || !(value.whole || value.isBacked)
  }

  #release(): void {
    if (this.#resume === undefined || !this.#wantsSlice()) return
    this.#resume()
    this.#resume = undefined
  }
}
