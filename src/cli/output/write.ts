import { fstatSync, writeFileSync } from 'node:fs'
import type { Chunk } from '../../core/bytes.js'
import { ignore } from '../../core/errors.js'
import type { Stdio } from '../terminal.js'

export type Output = AsyncIterable<Chunk> | Iterable<Chunk>
export type StandardStream = Stdio['stdout' | 'stderr']

/** Writes at the descriptor's own position, so that `>>` appends. What a short write leaves is written again. */
export async function writeToDescriptor(output: Output, fd: number): Promise<void> {
  for await (const chunk of output) writeFileSync(fd, chunk)
}

/** Each chunk is out before the next is made, so what came before an error is still written. */
export async function print(output: Output, stream: StandardStream): Promise<void> {
  // Node's stream for a redirected file takes a short write for a whole one.
  if (stream.fd !== undefined && fstatSync(stream.fd).isFile()) return writeToDescriptor(output, stream.fd)
  // The callback gets the error too.
  stream.on('error', ignore)
  for await (const chunk of output) {
    await new Promise<void>((resolve, reject) => stream.write(chunk, (error) => (error ? reject(error) : resolve())))
  }
}
