import type { Demand, ValueStream } from './value.js'

export function openWebStream(demand: Demand): ValueStream<ReadableStream<Uint8Array>> {
  let controller: ReadableStreamDefaultController<Uint8Array>
  const stream = new ReadableStream<Uint8Array>(
    {
      start: (started) => {
        controller = started
      },
      pull: () => demand.pull(),
      cancel: () => demand.cancel(),
    },
    { highWaterMark: 0 },
  )
  return {
    stream,
    isTaken: () => stream.locked,
    push(bytes: Uint8Array): boolean {
      controller.enqueue(bytes.slice())
      return false
    },
    close: () => controller.close(),
    fail: (error: unknown) => controller.error(error),
  }
}
