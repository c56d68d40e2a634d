import { ignore } from '../../core/errors.js'
import { KiB } from '../../core/limits.js'
import { ValueReadable } from '../../read/node/value-readable.js'
import type { Demand } from '../../read/streamed-value.js'

/**
 * `file.stream`. Engines are written for a stream that ends when its file is cut short, and many would never let go
 * of one that only failed. So an engine that does not listen for errors gets an end, and what it stores is then removed.
 */
export class FileStream extends ValueReadable {
  /** Engines keep each chunk, and some tell a file's type from the first, so tiny ones are gathered. */
  override readonly leastBytes: number = 8 * KiB
  /** Whether the file was cut short. Engines know this and the `'limit'` event from busboy. */
  truncated = false
  bytesLeft = Infinity

  constructor(demand: Demand, highWaterMark: number | undefined) {
    // Cancelling is put off until the 'error' event has failed the upload. Otherwise the body could complete first.
    super(
      { pull: () => demand.pull(), cancel: () => process.nextTick(() => demand.cancel()), skip: ignore },
      { highWaterMark },
    )
  }

  override give(bytes: Uint8Array): boolean {
    this.bytesLeft -= bytes.length
    if (this.bytesLeft >= 0) return super.give(bytes)
    this.truncated = true
    this.emit('limit')
    return false
  }

  override fail(error: unknown): void {
    this.truncated = true
    super.fail(error)
  }

  /** Node leaves a destination open for good when its source fails. */
  override pipe<To extends NodeJS.WritableStream>(destination: To, options?: { end?: boolean | undefined }): To {
    const endIfCut = (): unknown => this.errored && !Reflect.get(destination, 'destroyed') && destination.end()
    if (this.closed) process.nextTick(endIfCut)
    else if (options?.end !== false) this.once('close', endIfCut)
    return super.pipe(destination, options)
  }

  /** Two listeners are ours, the base class's and the upload's, so only a third can be the engine's. */
  protected override isHeard(): boolean {
    return this.listenerCount('error') > 2
  }

  protected override break(failure: Error): void {
    if (this.isHeard()) this.destroy(failure)
    else this.push(null)
  }
}
