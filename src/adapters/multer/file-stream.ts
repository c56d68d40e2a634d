import { Buffer } from 'node:buffer'
import { Readable } from 'node:stream'
import { ignore } from '../../core/errors.js'
import type { Demand, ValueOutput } from '../../read/streamed-value.js'

/**
 * `file.stream`. Engines are written for a stream that ends when its file is cut short, and many would never let go
 * of one that only failed. So whatever cannot hear of a failure gets an end, and what it stores is then removed.
 */
export class FileStream extends Readable implements ValueOutput<FileStream> {
  /** Whether the file was cut short. Engines know this and the `'limit'` event from busboy. */
  truncated = false
  /** Called in place of giving more bytes than the limit. */
  onTooLarge: () => void = ignore
  readonly #demand: Demand
  #bytesLeft: number
  #pulled = false
  #failure: Error | undefined

  constructor(demand: Demand, limit: number, highWaterMark: number | undefined) {
    super({ highWaterMark })
    this.#demand = demand
    this.#bytesLeft = limit
  }

  get stream(): FileStream {
    return this
  }

  isTaken(): boolean {
    return this.#pulled
  }

  give(bytes: Uint8Array, lasting: boolean): boolean {
    this.#bytesLeft -= bytes.length
    if (this.#bytesLeft < 0) {
      this.truncated = true
      this.emit('limit')
      this.onTooLarge()
      return false
    }
    return this.push(lasting ? bytes : Buffer.from(bytes))
  }

  finish(): void {
    this.push(null)
  }

  fail(error: unknown): void {
    this.truncated = true
    this.#failure = error as Error
    // An engine that has not begun may yet listen.
    if (this.isTaken() || this.#isHeard()) this.#break()
  }

  override _read(): void {
    this.#pulled = true
    if (this.#failure) this.#break()
    else this.#demand.pull()
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    done(error)
    // After the 'error' event, or the body might be complete before that has failed it.
    process.nextTick(() => this.#demand.cancel())
  }

  /** Node leaves a destination open for good when its source fails. */
  override pipe<To extends NodeJS.WritableStream>(destination: To, options?: { end?: boolean | undefined }): To {
    const endIfCut = (): unknown => this.errored && !Reflect.get(destination, 'destroyed') && destination.end()
    if (this.closed) process.nextTick(endIfCut)
    else if (options?.end !== false) this.once('close', endIfCut)
    return super.pipe(destination, options)
  }

  /** One listener is the upload's own. */
  #isHeard(): boolean {
    return this.listenerCount('error') > 1
  }

  #break(): void {
    if (this.#isHeard()) this.destroy(this.#failure)
    else this.push(null)
  }
}
