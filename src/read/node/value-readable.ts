import { Buffer } from 'node:buffer'
import { Readable, type Writable } from 'node:stream'
import { aborted, ignore } from '../../core/errors.js'
import { specimens } from '../../core/specimen.js'
import type { Demand, ValueOutput } from '../streamed-value.js'
import { ChunkIterator } from './chunk-iterator.js'

/** A file or streamed value as a Node stream. */
class ValueReadable extends Readable implements ValueOutput<Readable> {
  readonly #demand: Demand
  #pulled = false
  #failure: Error | undefined
  #loop: ChunkIterator | undefined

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
    const chunk = lasting && bytes instanceof Buffer ? bytes : lasting ? viewOf(bytes) : Buffer.from(bytes)
    if (this.#loop === undefined) return this.push(chunk)
    this.emit('data', chunk)
    this.#loop.give(chunk)
    return false
  }

  finish(): void {
    this.push(null)
    if (this.#loop === undefined) return
    this.#loop.end()
    this.read(0)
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
    if (!this.readableEnded) this.#loop?.fail(error ?? aborted())
    this.#demand.cancel()
    done(error)
  }

  /** Node's own iterator costs more than all else that is done for a small file. */
  override [Symbol.asyncIterator](): ReturnType<Readable[typeof Symbol.asyncIterator]> {
    if (this.isTaken() || this.destroyed || this.readableEncoding) return super[Symbol.asyncIterator]()
    this.#loop ??= new ChunkIterator(this)
    return this.#loop as never
  }

  /** `pipe` leaves its source paused for good when the destination fails, and the whole body would wait for it. */
  override unpipe(destination?: NodeJS.WritableStream): this {
    const { destroyed, errored } = (destination ?? {}) as Partial<Writable>
    if (destroyed || errored) {
      setImmediate(() => this.listenerCount('data') + this.listenerCount('readable') > 0 || this.#demand.skip())
    }
    return super.unpipe(destination)
  }
}

function viewOf({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length)
}

export function openNodeStream(demand: Demand): ValueOutput<Readable> {
  return new ValueReadable(demand)
}

const keepSpecimens = specimens(
  () => new ChunkIterator(new ValueReadable({ pull: ignore, cancel: ignore, skip: ignore }).on('data', ignore)),
)
