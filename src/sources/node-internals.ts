// Every use of an undocumented property of Node's streams. test/node-internals.test.js pins each to Node.
import { type Http2Stream, http2StreamOf, isRequest, type NodeStream, wasReset } from './node-stream.js'

type Answer = NodeStream & { readonly req?: unknown; readonly writableFinished?: boolean }

interface Internals extends NodeStream {
  /** minipass's name for `readableEnded`. */
  readonly emittedEnd?: boolean
  promise?(): Promise<void>
  readonly _readableState?: { ended: boolean; endEmitted: boolean }
  /** Whether an HTTP/1 request has been asked for its body. */
  _consuming?: boolean
  /** Whether Node throws that body away as it arrives. */
  readonly _dumped?: boolean
  /** On a socket: its HTTP parser, and the response that is being written to it. */
  readonly parser?: unknown
  readonly _httpMessage?: Answer | null
  push?(chunk: Uint8Array | null, encoding?: string): boolean
}

/** Whether `'end'` has been emitted, also in streams too old to say so. */
export function hasEnded(stream: Internals): boolean {
  return stream.readableEnded ?? stream._readableState?.endEmitted ?? stream.emittedEnd === true
}

/** A minipass that is destroyed without an error emits no event, and only its promise tells. */
export function onSilentDeath(stream: Internals, listener: (cause: unknown) => void): void {
  if (stream.emittedEnd !== undefined) stream.promise?.().catch(listener)
}

/** Whether the stream has been given its end, though it may still hold bytes. */
export function hasAllItsBytes(stream: Internals): boolean {
  return stream._readableState?.ended === true
}

/** Whether this is an `IncomingMessage`, real or made by hand. */
export function isIncomingMessage(stream: Internals): boolean {
  return stream._consuming !== undefined
}

/** Whether this is an HTTP/1 message that Node's own parser feeds. */
export function isFromSocket(stream: Internals): boolean {
  return isIncomingMessage(stream) && (stream.socket as Internals | null)?.parser !== undefined
}

/** Whether Node has let go of the body, as it does with one that nobody has asked for by the end of the answer. */
export function wasDiscarded(stream: Internals): boolean {
  const http2 = http2StreamOf(stream)
  if (http2 === undefined) return stream._dumped === true
  if (!isRequest(http2)) return false
  // Node closes the stream a turn after the answer, whether or not somebody has begun to read by then.
  const isClosing = http2.writableFinished && http2.readableFlowing === null
  return http2.headersSent === true && (http2.closed || isClosing) && !wasReset(http2)
}

/**
 * Whether an unread HTTP/2 stream has closed before its last byte. Node adds a listener at the last DATA frame, and
 * one at the close, which in recent versions is `destroy` after a reset. So trailers look like a cut too.
 */
export function closedEarly(stream: Http2Stream): boolean {
  if (!stream.closed || hasEnded(stream)) return false
  const added = stream.listeners('end').filter((own) => own === stream.destroy || own.name === '[kMaybeDestroy]')
  // An empty body may have no DATA frame.
  return added.length === 1 && (added[0] === stream.destroy || stream.readableLength > 0)
}

/** Keeps Node from dropping a body. Listening is not enough, since the first read comes a tick later. */
export function claim(stream: Internals): void {
  if (stream._consuming === false) stream._consuming = true
}

/** Calls back just before the stream is given its end, if it has not been yet. */
export function onLastByte(stream: Http2Stream & Internals, listener: () => void): void {
  const push = stream.push as NonNullable<Internals['push']>
  const watchedPush: typeof push = (chunk, encoding) => {
    if (chunk === null && !hasAllItsBytes(stream)) listener()
    return push.call(stream, chunk, encoding)
  }
  stream.push = watchedPush
}

/** Takes the bytes that Node goes on giving to a destroyed request. `take` says whether it wants more. */
export function divert(request: Internals, take: (chunk: Uint8Array) => boolean): void {
  request.push = (chunk) => chunk === null || take(chunk)
}

/** Calls back when the answer to a request has been sent. A mock's answer cannot be seen. */
export function onAnswered(request: NodeStream, socket: Internals | null | undefined, listener: () => void): void {
  const http2 = http2StreamOf(request)
  const response: Answer | null | undefined = http2 ?? socket?._httpMessage
  if (!response) return
  // With pipelining, the socket may still be busy with the answer to an earlier request.
  if (!http2 && response.req !== request) response.on('finish', () => onAnswered(request, socket, listener))
  else if (response.writableFinished) listener()
  else response.on('finish', listener)
}
