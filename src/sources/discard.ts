// A client that is still sending when its connection closes sees a reset, not the answer. So after a refusal
// the rest of its body is read and thrown away, though not without end.
import type { Chunk } from '../core/bytes.js'
import { MiB } from '../core/limits.js'
import { divert, hasAllItsBytes, onAnswered } from './node-internals.js'
import { hasReaders, http2StreamOf, type NodeStream } from './node-stream.js'

export const DISCARD_BYTES: number = 64 * MiB
/** How long a client that has sent even more is given to read the answer. */
const LINGER_MS = 1000

const discarded = new WeakSet<NodeStream>()

/** The socket is given apart, since `pipeline` takes it from a request that it destroys. */
export function discard(request: NodeStream, socket: NodeStream | null | undefined): void {
  if (discarded.has(request)) return
  discarded.add(request)
  const connection = http2StreamOf(request) ?? socket
  let left = DISCARD_BYTES
  const take = (chunk: Chunk): boolean => {
    if (left >= 0 && left < chunk.length) setTimeout(() => connection?.destroy?.(), LINGER_MS)
    left -= chunk.length
    return left >= 0
  }
  // A destroyed request takes no more, which would leave its connection stalled.
  const goRound = (): void => {
    if (!request.destroyed || hasAllItsBytes(request) || connection === request) return
    divert(request, take)
    connection?.resume?.()
  }
  request.on('close', goRound).on<Chunk>('data', (chunk) => take(chunk) || request.pause?.())
  // Another reader that gives up may pause it.
  request.on('pause', () => queueMicrotask(() => left >= 0 && request.resume?.()))
  request.resume?.()
  goRound()
}

/**
 * Leaves a body to another parser, and discards it if none has come by the end of the answer. Node means to do so
 * too, but takes `pipe` for a reader, and overlooks an HTTP/2 answer without a body.
 */
export function discardIfLeft(request: NodeStream, socket: NodeStream | null | undefined): void {
  const discardUnlessRead = (): void => {
    if (!hasReaders(request) || request.destroyed) discard(request, socket)
  }
  if (request.destroyed) discardUnlessRead()
  onAnswered(request.on('close', discardUnlessRead), socket, discardUnlessRead)
}
