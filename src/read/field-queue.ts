import { ignore } from '../core/errors.js'
import { Cost } from '../core/pacer.js'
import type { FileHead, Run } from '../format/tokenizer.js'
import type { DefaultLimits } from '../http/plan.js'
import { FieldList } from '../query/field-list.js'
import type { Source } from '../sources/source.js'
import { Driver } from './driver.js'
import type { AnyField, ParserOptions } from './options.js'
import type { Ending, Sink } from './sink.js'
import { type OpenStream, StreamedValue } from './streamed-value.js'

/**
 * The fields of one slice, waiting for their consumer. The next slice is held back until they are gone, a field
 * until the streamed value before it is settled, and the ending until everything else is out.
 */
export class FieldQueue<Stream> implements Sink {
  readonly driver: Driver
  ending: Ending | undefined
  error: unknown
  /** The value that was handed out last, until the next field is. */
  reading: StreamedValue<Stream> | undefined
  /** Called whenever the consumer might find something new. */
  #serve: () => void = ignore
  readonly #openStream: OpenStream<Stream>
  /** Strings and objects are made only as fields are handed out, or they would outlive a garbage collection. */
  readonly #list = new FieldList<StreamedValue<Stream>>()
  #next = 0
  /** The value that the tokenizer is in. */
  #writing: StreamedValue<Stream> | undefined
  #update: 'idle' | 'running' | 'stale' = 'idle'

  constructor(source: Source, options: ParserOptions, defaults: DefaultLimits, openStream: OpenStream<Stream>) {
    this.driver = new Driver(source, this, options, defaults)
    this.#openStream = openStream
  }

  /** Whether every field so far has been handed out, and its stream settled. */
  get isEmpty(): boolean {
    return this.#next === this.#list.length && this.reading?.settled !== false
  }

  /** Whether nothing but the ending is left to deliver. The rest of a slice is queued even after a stop. */
  get isDelivered(): boolean {
    return this.isEmpty || this.ending === 'stopped'
  }

  /** Whether the ending came in the middle of a streamed value. */
  get cutsValue(): boolean {
    return this.ending !== undefined && this.#writing !== undefined
  }

  /** Names the one consumer. */
  onUpdate(serve: () => void): void {
    this.#serve = serve
  }

  field(key: string, value: string): void {
    this.#list.field(key, value)
  }

  run(run: Run): number {
    return this.#list.run(run)
  }

  valueStart(key: string): void {
    this.fileStart(key, undefined)
  }

  fileStart(key: string, file: FileHead | undefined): void {
    this.#writing = new StreamedValue(key, file, this)
    this.#list.field(key, this.#writing)
  }

  valueView(bytes: Uint8Array, lasting: boolean): void {
    this.#writing?.write(bytes, lasting)
  }

  valueEnd(): void {
    this.#writing?.end()
    this.#writing = undefined
  }

  wantsMore(): boolean {
    this.update()
    return this.#wantsSlice()
  }

  settle(ending: Ending, error: unknown): void {
    this.ending = ending
    this.error = error
    this.#writing?.fail(error)
    if (ending === 'died' || ending === 'stopped') {
      this.reading?.fail(error)
      for (let field = this.#next; field < this.#list.length; field++) {
        const value = this.#list.value(field)
        if (typeof value !== 'string') value.fail(error)
      }
    }
    if (ending === 'stopped') this.#empty()
    this.update()
  }

  /** The next field, if one is due. */
  shift(): AnyField<Stream> | undefined {
    if (this.reading !== undefined) {
      if (!this.reading.settled) return undefined
      this.reading = undefined
    }
    if (this.#next === this.#list.length || this.ending === 'stopped') return undefined
    const { pacer } = this.driver
    if (pacer.isDue) {
      pacer.rest().then(() => this.update())
      return undefined
    }
    const key = this.#list.key(this.#next)
    const value = this.#list.value(this.#next)
    // Or the list would keep every stream of a slice until the last.
    if (typeof value !== 'string') this.#list.remove(this.#next)
    if (++this.#next === this.#list.length) this.#empty()
    pacer.spend(typeof value === 'string' ? Cost.Field : Cost.Stream)
    return typeof value === 'string' ? { key, value } : this.#open(value)
  }

  /** Skips the value that was handed out last, unless somebody has taken it. */
  skipUntaken(): void {
    const value = this.reading
    if (value !== undefined && !value.settled && !value.isTaken) value.skip()
  }

  /** Moves on whatever can move. Users' code runs in here and may ask for it again, so it loops. */
  update(): void {
    if (this.#update !== 'idle') {
      this.#update = 'stale'
      return
    }
    try {
      do {
        this.#update = 'running'
        this.reading?.flush()
        this.#serve()
        if (this.#wantsSlice()) this.driver.resume()
      } while (this.#update !== 'running')
    } finally {
      this.#update = 'idle'
    }
  }

  #open(value: StreamedValue<Stream>): AnyField<Stream> {
    const { key, file } = value
    this.reading = value
    const stream = value.open(this.#openStream)
    return file ? { key, stream, filename: file.filename, type: file.type, path: file.path } : { key, stream }
  }

  #wantsSlice(): boolean {
    if (this.#next < this.#list.length) return false
    const value = this.reading
    return value === undefined || value.settled || !(value.whole || value.isBacked)
  }

  #empty(): void {
    this.#list.clear()
    this.#next = 0
  }
}
