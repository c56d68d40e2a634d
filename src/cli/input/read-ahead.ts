import type { Buffer } from 'node:buffer'
import { ignore } from '../../core/errors.js'
import type { Chunks } from './byte-reader.js'

const AHEAD_BYTES = 64 * 1024
const PAUSE_MS = 500

/**
 * Holds back the start of a body, so that a fault in it is found before anything is printed, and also by a
 * reader that stops at the first field. A sender that pauses is not waited for.
 */
export async function* readAhead(chunks: Chunks, isLive: boolean): AsyncGenerator<Buffer> {
  const iterator = chunks[Symbol.asyncIterator]()
  const start: Buffer[] = []
  let length = 0
  let next = iterator.next()
  for (;;) {
    const step = await (isLive && length > 0 ? unlessPaused(next) : next)
    if (!step || step.done) break
    start.push(step.value)
    length += step.value.length
    next = iterator.next()
    if (length >= AHEAD_BYTES) break
  }
  // It may fail before it is awaited, or never be wanted.
  next.catch(ignore)
  yield* start.splice(0)
  for (let step = await next; !step.done; step = await iterator.next()) yield step.value
}

function unlessPaused<Result>(work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, PAUSE_MS, undefined)
    work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}
