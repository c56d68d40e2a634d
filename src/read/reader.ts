import { FormError, ignore } from '../core/errors.js'
import { type FullLimits, type Limits, stricter } from '../core/limits.js'
import { Cost, type Pacer } from '../core/pacer.js'
import { asJson } from '../format/json.js'
import type { FileInfo, Handlers, Run } from '../format/tokenizer.js'
import { byHeaders, type Plan, type Planner } from '../http/plan.js'
import { FieldList } from '../query/field-list.js'
import type { Source } from '../sources/source.js'
import { cutRun } from '../urlencoded/run.js'
import { COLLECTING } from './default-limits.js'
import { Driver, type Ending, type Sink } from './driver.js'
import type { AnyField, ParserOptions } from './options.js'
import { type OpenStream, StreamedValue } from './streamed-value.js'

/** What `poll` gives when there will be no more items. It gives `undefined` when there is none yet. */
export const END: null = null

/** Something that is asked for one item at a time. */
export interface Pollable<Item> {
  /** The next item, `undefined` if it has yet to come, or {@link END}. After the items before a fault, it throws. */
  poll(): Item | undefined | typeof END
  /** Asks for more. From now on, `wake` is called whenever polling might give something new. */
  wait(wake: () => void): void
  /** Lets go of the source and the signal. Whatever is still open fails with the reason. */
  stop(reason?: unknown): void
  /** After `stop`, what has to be awaited before the caller may answer, if anything has. */
  readonly draining?: Promise<void> | undefined
  /** Skips the streamed value that was given last, unless somebody is reading it. */
  skipUnread?(): void
}

/**
 * One reading of a body, for every consumer that asks for a field at a time. It holds the fields of one slice. The next
 * slice waits until they are gone, a field until the streamed value before it is settled, and the ending comes last.
 */
export class Reader<Stream> implements Pollable<AnyField<Stream>>, Sink, Handlers {
  readonly handlers: Handlers = this
  readonly holdsFields = true
  readonly options: ParserOptions
  /** How many fields it has given. */
  given = 0
  readonly #driver: Driver
  readonly #openStream: OpenStream<Stream>
  /** Strings and objects are made only as fields are polled, or they would live long enough to be moved by the GC. */
  readonly #list = new FieldList<StreamedValue<Stream>>()
  #next = 0
  /** The value that the tokenizer is in, and the one that the consumer has. */
  #writing: StreamedValue<Stream> | undefined
  #reading: StreamedValue<Stream> | undefined
  #ending: Ending | undefined
  #error: unknown
  #wake: () => void = ignore
  #update: 'idle' | 'running' | 'stale' = 'idle'
  #takeText: ((key: string, value: string) => void) | undefined
  #resting: Promise<void> | undefined

  /** The options have been checked. The source is not touched until the first `wait`. */
  constructor(source: Source, planner: Planner, options: ParserOptions, openStream: OpenStream<Stream>) {
    this.options = options
    this.#driver = new Driver(source, planner, options, this)
    this.#openStream = openStream
  }

  get plan(): Plan | undefined {
    return this.#driver.plan
  }

  /** The bytes of the body so far, as they were sent. */
  get received(): number {
    return this.#driver.received
  }

  /** A consumer counts its own work here, so that the event loop gets its turns. */
  get pacer(): Pacer {
    return this.#driver.pacer
  }

  get draining(): Promise<void> | undefined {
    return this.#driver.draining
  }

  /** Whether nothing is left to poll but the end or the fault. */
  get isAtEnd(): boolean {
    return this.#ending !== undefined && this.#next === this.#list.length && this.#reading?.isSettled !== false
  }

  /** Whether only more bytes from the sender can move it on. */
  get awaitsSender(): boolean {
    return this.#ending === undefined && this.wantsMore()
  }

  throwIfStopped(): void {
    if (this.#ending === 'stopped') throw this.#error
  }

  /** Throws if a consumer that is busy should stop waiting: the source has died, or its open value was cut short. */
  throwIfInterrupted(): void {
    const ending = this.#ending
    if (ending === 'died' || ending === 'stopped') throw this.#error
    if (ending === 'faulty' && this.#writing !== undefined && this.#writing === this.#reading) throw this.#error
  }

  poll(): AnyField<Stream> | undefined | typeof END {
    this.throwIfStopped()
    if (this.#reading?.isSettled === false) return undefined
    const list = this.#list
    if (this.#next === list.length) {
      if (this.#ending === undefined) return undefined
      if (this.#ending !== 'complete') throw this.#error
      return END
    }
    const { pacer } = this.#driver
    if (pacer.isDue) return this.#rest()
    const key = list.key(this.#next)
    const value = list.value(this.#next)
    const isJson = list.isJson(this.#next)
    // Drop the reference now, so that the stream can be collected before the slice ends.
    if (typeof value !== 'string') list.remove(this.#next)
    if (++this.#next === list.length) this.#clear()
    this.given++
    pacer.spend(typeof value === 'string' ? Cost.Field : Cost.Stream)
    if (typeof value === 'string') return isJson ? asJson({ key, value }) : { key, value }
    this.#reading = value
    return value.open(this.#openStream)
  }

  wait(wake: () => void): void {
    this.#wake = wake
    this.#driver.start()
    if (this.wantsMore()) this.#driver.resume()
  }

  /**
   * Hands text fields to `take` as they are parsed, which is nearly twice as fast as polling. It lasts until a field
   * has to be queued, or this is called without a function. While anything is queued, it does nothing.
   */
  bypass(take?: (key: string, value: string) => void): void {
    const isClear = this.#next === this.#list.length && this.#reading?.isSettled !== false && this.#ending === undefined
    this.#takeText = isClear ? take : undefined
  }

  stop(reason?: unknown): void {
    if (reason === undefined && this.isAtEnd) this.#driver.unwatch()
    else this.#driver.stop(reason ?? stoppedEarly())
  }

  skipUnread(): void {
    if (this.#reading?.isSettled === false && !this.#reading.isTaken) this.#reading.skip()
  }

  /** Stops when the signal fires, even before reading has begun. */
  watch(signal: AbortSignal | undefined, wake: () => void = this.#wake): void {
    this.#wake = wake
    this.#driver.watch(signal)
  }

  /** Applies the limits of `collect` too. Gives them back if some fields were parsed without them. */
  restrict(limits: Limits | undefined): FullLimits | undefined {
    const hasBegun = this.#driver.received > 0
    this.#driver.replan(byHeaders({ ...this.options, limits: stricter(this.options.limits, limits) }, COLLECTING))
    return hasBegun ? this.plan?.limits : undefined
  }

  // The rest is for the driver and the tokenizer.

  field(key: string, value: string): void {
    if (this.#takeText === undefined) this.#list.field(key, value)
    else {
      this.given++
      this.#takeText(key, value)
    }
  }

  jsonField(key: string, value: string): void {
    if (this.#takeText === undefined) this.#list.jsonField(key, value)
    else this.field(key, value)
  }

  run(run: Run): number {
    return this.#takeText === undefined ? this.#list.run(run) : cutRun(run, this)
  }

  valueStart(key: string): void {
    this.fileStart(key, undefined)
  }

  fileStart(key: string, file: FileInfo | undefined): void {
    this.#takeText = undefined
    this.#writing = new StreamedValue(key, file, this)
    this.#list.field(key, this.#writing)
  }

  valueView(bytes: Uint8Array, owned: boolean): void {
    this.#writing?.write(bytes, owned)
  }

  valueEnd(): void {
    if (this.#writing) this.#writing.isWhole = true
    this.#writing = undefined
  }

  parsed(): void {
    this.update()
  }

  wantsMore(): boolean {
    return this.#next === this.#list.length && this.#reading?.hasBackpressure !== true
  }

  settle(ending: Ending, error: unknown): void {
    this.#ending = ending
    this.#error = error
    this.#takeText = undefined
    this.#writing?.fail(error)
    if (ending === 'died' || ending === 'stopped') {
      this.#reading?.fail(error)
      for (let field = this.#next; field < this.#list.length; field++) {
        const value = this.#list.value(field)
        if (typeof value !== 'string') value.fail(error)
      }
    }
    this.update()
  }

  /**
   * Moves on whatever can move. Users' code runs in here, and may call this again, which only makes the first call go
   * round once more. An exception of that code stops the reading.
   */
  update(): void {
    if (this.#update !== 'idle') {
      this.#update = 'stale'
      return
    }
    do {
      this.#update = 'running'
      try {
        if (this.#reading?.isSettled === false) this.#reading.flush()
        this.#wake()
        if (this.wantsMore()) this.#driver.resume()
      } catch (error) {
        this.#driver.stop(error)
      }
    } while (this.#update !== 'running')
    this.#update = 'idle'
  }

  #rest(): undefined {
    this.#resting ??= this.pacer.rest().then(() => {
      this.#resting = undefined
      this.update()
    })
    return undefined
  }

  #clear(): void {
    this.#list.clear()
    this.#next = 0
  }
}

export function stoppedEarly(): FormError {
  const advice = 'finish reading a file or value before you leave the loop or destroy the parser'
  return new FormError('ERR_FORM_VALUE_SKIPPED', 'Reading was stopped before the end of the form', { advice })
}
