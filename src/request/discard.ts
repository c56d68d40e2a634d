// A client that is still sending when its connection closes sees a reset, not the answer. So after a refusal
// the rest of its body is read and thrown away, though not without end.
import type { Chunk } from '../core/bytes.js'
import { MiB } from '../core/options.js'
import type { NodeStream } from './message.js'

const DISCARD_BYTES = 64 * MiB
/** How long a client that has sent even more is given to read the answer. */
const LINGER_MS = 1000

export function discardMessage(message: NodeStream): void {
  let left = DISCARD_BYTES
  const count = (chunk: Chunk): void => {
    left -= chunk.length
    if (left >= 0) return
    message.off('data', count).pause()
    setTimeout(() => (message.socket ?? message).destroy(), LINGER_MS)
  }
  message.on('data', count).resume()
}

export async function discardStream(reader: {
  read(): Promise<{ value?: unknown }>
  cancel(): Promise<void>
}): Promise<void> {
  for (let left = DISCARD_BYTES; left >= 0; ) {
    const { value } = await reader.read()
    if (value === undefined) return
    left -= (value as Chunk).length
  }
  await reader.cancel()
}
