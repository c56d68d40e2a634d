import type { Buffer } from 'node:buffer'
import { setTimeout } from 'node:timers/promises'
import type { Chunks } from './byte-reader.js'

const AHEAD_BYTES = 64 * 1024
const PAUSE_MS = 500

/**
 * Holds back the start of a body, so that a fault in it is found before anything is printed, and also by a
 * reader that stops at the first field. A sender that pauses is not waited for.
 */
export async function* readAhead(chunks: Chunks): AsyncGenerator<Buffer> {
  const iterator = chunks[Symbol.asyncIterator]()
  const held: Buffer[] = []
  for (let room = AHEAD_BYTES; ; ) {
    const next = iterator.next()
    if (held.length > 0 && !(await Promise.race([next, setTimeout(PAUSE_MS, false, { ref: false })]))) room = 0
    if (room <= 0) yield* held.splice(0)
    const { done, value } = await next
    if (done) return yield* held
    held.push(value)
    room -= value.length
    if (room <= 0) yield* held.splice(0)
  }
}
