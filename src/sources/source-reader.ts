import { Cost } from '../core/pacer.js'
import { Queue } from '../core/queue.js'
import type { Source } from './source.js'

/** If it returns a promise, the next item waits for that. */
export type Visit = (item: unknown) => Promise<void> | undefined

/** Small chunks are read this far ahead, since pausing a stream after each one costs more than handling it. */
const AHEAD_BYTES = 16 * 1024

/**
 * Opens a source at once, and returns the function that visits its items later. If the source fails in between, that
 * function throws its error.
 */
export function openSource(source: Source): (visit: Visit) => Promise<void> {
  const items = new Queue<unknown>()
  /** How many more bytes may be queued. With none, the source waits for `resume`. */
  let room = 0
  let ending: { error: unknown } | 'complete' | undefined
  let wake: (() => void) | undefined

  function write(item: unknown): boolean {
    items.push(item)
    wake?.()
    room -= source.owned && item instanceof Uint8Array ? item.length + Cost.Chunk : AHEAD_BYTES
    return room > 0
  }

  function finish(how: typeof ending): void {
    ending ??= how
    wake?.()
  }

  const arrival = (): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve
    })

  source.open({ write, end: (error) => finish(error ? { error } : 'complete'), die: (error) => finish({ error }) })
  return async (visit) => {
    for (;;) {
      if (items.isEmpty && !ending) {
        const isPaused = room <= 0
        room = AHEAD_BYTES
        if (isPaused) source.resume()
      }
      if (typeof ending === 'object') throw ending.error
      if (items.isEmpty && ending) return
      const wait = items.isEmpty ? arrival() : visit(items.shift())
      if (wait) await wait
    }
  }
}
