import { aborted } from '../core/errors.js'
import { Backlog } from './backlog.js'
import { COLLECT } from './collect.js'
import { Intake } from './intake.js'
import type { CollectOptions, Field, ParserOptions, StreamedField } from './options.js'
import type { OpenStream } from './value.js'

type AnyField<Stream> = Field | StreamedField<Stream>

interface Waiter<Stream> {
  resolve(result: IteratorResult<AnyField<Stream>, undefined>): void
  reject(error: unknown): void
}

/** Hands out an intake's fields on request. An async generator would take several times as long for each. */
export class FieldReader<Stream> implements AsyncIterableIterator<AnyField<Stream>> {
  readonly intake: Intake
  readonly backlog: Backlog<Stream>
  readonly #waiters: Waiter<Stream>[] = []
  /** Called at the first `next` or `return`. */
  onFirstUse: (() => void) | undefined
  /** Called when there will be no more fields. */
  onOver: (() => void) | undefined
  /** Whether a field has been asked for. */
  asked = false
  #over = false

  constructor(options: ParserOptions, openStream: OpenStream<Stream>) {
    this.backlog = new Backlog(openStream, () => this.#serve())
    this.intake = new Intake(this.backlog, options, false)
  }

  next(): Promise<IteratorResult<AnyField<Stream>, undefined>> {
    this.asked = true
    if (this.#waiters.length === 0) {
      this.backlog.skipUntaken()
      const value = this.backlog.shift()
      if (value !== undefined) return Promise.resolve({ value, done: false })
    }
    return new Promise((resolve, reject) => {
      this.#waiters.push({ resolve, reject })
      this.#use()
      this.backlog.update()
    })
  }

  async return(): Promise<IteratorResult<AnyField<Stream>, undefined>> {
    this.#over = true
    this.#use()
    this.backlog.skipUntaken()
    this.intake.abort(aborted(new Error('The reader of the form stopped')))
    return { value: undefined, done: true }
  }

  [Symbol.asyncIterator](): this {
    return this
  }

  [COLLECT](options: CollectOptions): AsyncIterable<Field> {
    this.intake.startCollecting(options, this.asked)
    return this as AsyncIterable<Field>
  }

  #use(): void {
    const start = this.onFirstUse
    this.onFirstUse = undefined
    start?.()
  }

  #serve(): void {
    const { backlog } = this
    while (this.#waiters.length > 0) {
      const value = backlog.shift()
      if (value === undefined && !(backlog.outcome && backlog.isEmpty)) return
      const waiter = this.#waiters.shift() as Waiter<Stream>
      if (value !== undefined) waiter.resolve({ value, done: false })
      else if (backlog.failed && !this.#over) waiter.reject(backlog.error)
      else waiter.resolve({ value: undefined, done: true })
      this.#over ||= value === undefined
    }
    if (!this.#over && backlog.outcome !== 'aborted') return
    this.intake.unwatchSignals()
    this.onOver?.()
  }
}
