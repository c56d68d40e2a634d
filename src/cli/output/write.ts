import { fstatSync, writeFileSync } from 'node:fs'
import type { Chunk } from '../../core/bytes.js'
import { ignore } from '../../core/errors.js'
import { Producer } from '../../sources/producer.js'
import type { Stdio } from '../terminal.js'

export type Output = AsyncIterable<Chunk> | Iterable<Chunk>
export type StandardStream = Stdio['stdout' | 'stderr']

/** Writes at the descriptor's own position, so that `>>` appends. `writeFileSync` goes on after a short write. */
export async function writeToDescriptor(output: Output, fd: number): Promise<void> {
  for await (const chunk of output) writeFileSync(fd, chunk)
}

/** Waits until each chunk is written before it asks for the next, so that an error loses no output. */
export async function print(output: Output, stream: StandardStream): Promise<void> {
  // Node's stream for a redirected file does not notice a short write.
  if (stream.fd !== undefined && fstatSync(stream.fd).isFile()) return writeToDescriptor(output, stream.fd)
  // An error is handled through the callback of `write`.
  stream.on('error', ignore)
  for await (const chunk of output) {
    await new Promise<void>((resolve, reject) => stream.write(chunk, (error) => (error ? reject(error) : resolve())))
  }
}

/** Takes a piece of output. If it returns a promise, the caller has to wait for that. */
export type Emit = (text: string) => Promise<void> | undefined

/** Joins what `loop` emits, since a write for each field would take longer than parsing it. */
export async function* batched(loop: (emit: Emit) => Promise<void>): AsyncGenerator<Uint8Array> {
  const producer = new Producer()
  let result: Promise<void> | undefined
  producer.run(() => {
    result = loop((text) => {
      producer.push(text)
      producer.flushSoon()
      return producer.room()
    })
    // A stream that fails drops its unread chunks, so the error is thrown after them instead.
    return result.catch(ignore)
  })
  yield* producer.stream
  await result
}
