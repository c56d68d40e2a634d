import { Buffer } from 'node:buffer'
import { Readable, type Writable } from 'node:stream'
import { ignore } from '../../core/errors.js'
import { specimens } from '../../core/specimen.js'
import { hasReaders } from '../../sources/node-stream.js'
import type { Demand, ValueOutput } from '../streamed-value.js'
import { ChunkIterator } from './chunk-iterator.js'

/** A file or streamed value as a Node stream. */
class ValueReadable extends Readable implements ValueOutput<Readable> {
  readonly #demand: Demand
  #pulled = false
  #failure: Error | undefined

  constructor(demand: Demand) {
    super()
    this.#demand = demand
    // The parser reports a failed body, so a value without a listener must not bring the process down.
    this.on('error', ignore)
    keepSpecimens()
  }

  get stream(): Readable {
    return this
  }

  isTaken(): boolean {
    return this.#pulled || this.readableFlowing !== null
  }

  give(bytes: Uint8Array, lasting: boolean): boolean {
    return this.push(lasting ? bytes : Buffer.from(bytes))
  }

  finish(): void {
    this.push(null)
  }

  fail(error: unknown): void {
    this.#failure = error as Error
    // An error event is missed by whoever listens later, so it waits for the first sign of a reader.
    if (this.#pulled || this.listenerCount('error') > 1) this.destroy(this.#failure)
  }

  override _read(): void {
    this.#pulled = true
    if (this.#failure) this.destroy(this.#failure)
    else this.#demand.pull()
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#demand.cancel()
    done(error)
  }

  override [Symbol.asyncIterator](): ReturnType<Readable[typeof Symbol.asyncIterator]> {
    return new ChunkIterator(this) as never
  }

  override pipe<Destination extends NodeJS.WritableStream>(destination: Destination, options?: object): Destination {
    super.pipe(destination, options)
    if (hasFailed(destination)) this.unpipe(destination)
    return destination
  }

  /** `pipe` leaves its source paused for good when the destination fails, and the whole body would wait for it. */
  override unpipe(destination?: NodeJS.WritableStream): this {
    if (hasFailed(destination)) setImmediate(() => this.#skipUnlessRead())
    return super.unpipe(destination)
  }

  #skipUnlessRead(): void {
    if (!hasReaders(this)) this.#demand.skip()
  }
}

function hasFailed(destination: object | undefined): boolean {
  const { destroyed, errored } = (destination ?? {}) as Partial<Writable>
  return Boolean(destroyed || errored)
}

export function openNodeStream(demand: Demand): ValueOutput<Readable> {
  return new ValueReadable(demand)
}

const keepSpecimens = specimens(
  () => new ChunkIterator(new ValueReadable({ pull: ignore, cancel: ignore, skip: ignore }).on('data', ignore)),
)
