// What `pipe()` leaves undone: it passes on neither a source's death nor a destination's.
import type { Readable, Writable } from 'node:stream'
import { leavesBodyAlone } from '../core/errors.js'
import { discard, discardIfLeft } from './discard.js'
import { claim } from './node-internals.js'
import { isRequest, type NodeStream } from './node-stream.js'
import { type Died, watchEnding } from './node-watch.js'

/** Follows a stream for as long as it is piped to the parser, and then sees to it that no request stalls. */
export function followPipe(stream: NodeStream, parser: Writable, died: Died): void {
  const { socket } = stream
  let piped = true
  claim(stream)
  watchEnding(stream, (cause) => piped && died(cause))
  parser.on('unpipe', function unpiped(from: Readable): void {
    if (from !== (stream as unknown)) return
    parser.off('unpipe', unpiped)
    piped = false
    if (!parser.destroyed || !isRequest(stream)) return
    if (leavesBodyAlone(parser.errored)) discardIfLeft(stream, socket)
    else discard(stream, socket)
  })
}
