import { Buffer } from 'node:buffer'
import { Readable } from 'node:stream'
import type { Demand, ValueStream } from './value.js'

export function openNodeStream(demand: Demand): ValueStream<Readable> {
  let failure: Error | undefined
  let pulled = false
  const stream = new Readable({
    read(): void {
      pulled = true
      if (failure) stream.destroy(failure)
      else demand.pull()
    },
    destroy(error: Error | null, done: (error: Error | null) => void): void {
      demand.cancel()
      done(error)
    },
  })
  // The parser reports a failed body, so a value without a listener must not bring the process down.
  stream.on('error', () => {})
  return {
    stream,
    isTaken: () => pulled || stream.readableFlowing !== null,
    push: (bytes: Uint8Array) => stream.push(Buffer.from(bytes)),
    close: () => void stream.push(null),
    fail(error: unknown): void {
      failure = error as Error
      // An error event is missed by whoever listens later, so it waits for the first sign of a reader.
      if (pulled || stream.listenerCount('error') > 1) stream.destroy(failure)
    },
  }
}
