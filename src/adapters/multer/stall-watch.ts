import type { FieldQueue } from '../../read/field-queue.js'

/** Long enough for an engine to finish a whole file whose sender did not wait for the answer. */
const PATIENCE_MS = 10_000

/**
 * Calls `stalled` if a filter or an engine holds up the body for a whole period. It is for when the response is
 * over, since nothing else will then end the wait. Gives the timer, to be cleared.
 */
export function watchForStall(queue: FieldQueue<unknown>, stalled: () => void): NodeJS.Timeout {
  let offset = queue.driver.tokenizer?.offset
  return setInterval(() => {
    const before = offset
    offset = queue.driver.tokenizer?.offset
    const awaitsSender = queue.ending === undefined && queue.wantsMore()
    if (offset === before && !awaitsSender) stalled()
  }, PATIENCE_MS).unref()
}
