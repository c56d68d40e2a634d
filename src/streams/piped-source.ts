// What `pipe()` leaves undone: it passes on neither a source's death nor a destination's.
import type { EventEmitter } from 'node:events'
import type { Readable, Writable } from 'node:stream'
import { aborted } from '../core/errors.js'
import { discardMessage } from '../request/discard.js'
import { awaitsAnswer, checkUnread, type NodeStream } from '../request/message.js'
import type { Intake } from './intake.js'
import { leavesBodyAlone } from './pump.js'
import { watchForDeath } from './source.js'

export function followSource(source: Readable, parser: Writable, intake: Intake): void {
  intake.start(source)
  try {
    // An earlier source may have started the intake.
    checkUnread(source)
  } catch (error) {
    intake.fail(error)
  }
  const unwatch = watchForDeath(source, (cause) => intake.fail(aborted(cause)))
  if (intake.closed) {
    // The one thing that stops pipe() from letting a refused body flow.
    Object.defineProperty(parser, 'writableNeedDrain', { value: true })
    if (parser.closed) process.nextTick(() => source.unpipe(parser))
  }
  parser.on('unpipe', function unpiped(from: Readable): void {
    if (from !== source) return
    parser.off('unpipe', unpiped)
    unwatch()
    if (!parser.destroyed || !awaitsAnswer(source)) return
    if (!leavesBodyAlone(parser.errored)) {
      discardMessage(source)
      return
    }
    // Node discards a body that nobody has read once the answer is sent, but takes pipe() for a reader.
    const response = ((source as NodeStream).socket as { _httpMessage?: EventEmitter } | null)?._httpMessage
    response?.once('finish', () => {
      if (source.listenerCount('data') + source.listenerCount('readable') === 0) discardMessage(source)
    })
  })
}
