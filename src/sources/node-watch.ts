// Node's streams have many ways to stop short, and some of them look like an end.
import { hasAllItsBytes, hasEnded, isFromSocket, onLastByte } from './node-internals.js'
import { type Http2Stream, http2StreamOf, type NodeStream } from './node-stream.js'

export interface Watcher {
  ended(): void
  died(cause: Error | undefined): void
}

/** Tells the watcher, once, how a stream that has not ended yet comes to its end. */
export function watchForDeath(stream: NodeStream, watcher: Watcher): void {
  let over = false
  let connection: Connection | undefined
  const finish = (): boolean => {
    if (over) return false
    if (connection?.request === stream) connection.request = connection.die = undefined
    over = true
    return true
  }
  const die = (cause?: unknown): void => {
    if (finish()) watcher.died((cause as Error | undefined) ?? stream.errored ?? undefined)
  }
  // readable-stream 2 ends a stream that is destroyed.
  stream.on('end', () => (stream.readableEnded === undefined && stream.destroyed ? die() : finish() && watcher.ended()))
  // An HTTP/2 request says that it has closed while its last bytes still wait to be read.
  stream.on('close', () => over || (stream.destroyed === false && hasAllItsBytes(stream)) || die())
  if (!isFromSocket(stream)) {
    stream.on('error', die).on('aborted', () => die())
    const http2 = http2StreamOf(stream)
    if (http2) watchHttp2(http2, () => die())
  } else if (!stream.complete) {
    const socket = stream.socket as NodeStream
    connection = connections.get(socket) ?? watchSocket(socket)
    connection.request = stream
    connection.die = die
    if (socket.destroyed) die()
  }
  if (stream.destroyed) die()
}

/** The request that is being read from a socket. Only the latest can be incomplete, so one listener serves all. */
interface Connection {
  request: NodeStream | undefined
  die: (() => void) | undefined
}

const connections = new WeakMap<NodeStream, Connection>()

/** Once a request has been answered, Node no longer tells it that its connection has closed. */
function watchSocket(socket: NodeStream): Connection {
  const connection: Connection = { request: undefined, die: undefined }
  connections.set(socket, connection)
  socket.on('close', () => connection.request?.complete || connection.die?.())
  return connection
}

/** A reset without an error code ends the stream as if it were whole. But a whole one ends before it closes. */
function watchHttp2(stream: Http2Stream, die: () => void): void {
  if (stream.aborted || stream.rstCode) die()
  onLastByte(stream, () => (stream.closed || stream.destroyed) && die())
  // A request ends even if the stream beneath it is destroyed with bytes unread.
  stream.on('close', () => hasEnded(stream) || die())
}
