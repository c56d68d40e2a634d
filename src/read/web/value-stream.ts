import type { Demand, ValueOutput } from '../streamed-value.js'

export function openWebStream(demand: Demand): ValueOutput<ReadableStream<Uint8Array>> {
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
    leastBytes: 1,
    isTaken: () => stream.locked,
    give(bytes: Uint8Array): boolean {
      // Whoever reads a Web stream may transfer a chunk's memory, so none is shared with other bytes.
      const ownsMemory = bytes.length === bytes.buffer.byteLength
      controller.enqueue(ownsMemory ? bytes : new Uint8Array(bytes))
      return false
    },
    finish: () => controller.close(),
    fail: (error: unknown) => controller.error(error),
  }
}
