import { Cost } from '../core/pacer.js'
import { Queue } from '../core/queue.js'
import type { Receiver, Source } from './source.js'

/** If it returns a promise, the next item waits for that. */
export type Visit = (item: unknown) => Promise<void> | undefined

/** Small chunks are read this far ahead, since pausing a stream after each one costs more than handling it. */
const AHEAD_BYTES = 16 * 1024

/** Opens a source at once, and visits its items later. If the source fails in between, `each` throws its error. */
export class SourceReader implements Receiver {
  readonly #source: Source
  readonly #items = new Queue<unknown>()
  /** How many more bytes may be queued. With none, the source waits for `resume`. */
  #room = 0
  #ending: { error: unknown } | 'complete' | undefined
  /** Called when there is something new, while `each` waits for that. */
  #wake: (() => void) | undefined

  constructor(source: Source) {
    this.#source = source
    source.checkUnread?.()
    source.open(this)
  }

  async each(visit: Visit): Promise<void> {
    for (;;) {
      if (this.#items.isEmpty && !this.#ending) this.#makeRoom()
      if (typeof this.#ending === 'object') throw this.#ending.error
      if (!this.#items.isEmpty) {
        const wait = visit(this.#items.shift())
        if (wait) await wait
      } else if (this.#ending) return
      else await this.#arrival()
    }
  }

  release(): void {
    this.#source.release()
  }

  write(item: unknown): boolean {
    this.#items.push(item)
    this.#wake?.()
    this.#room -= this.#source.lasting && item instanceof Uint8Array ? item.length + Cost.Chunk : AHEAD_BYTES
    return this.#room > 0
  }

  end(): void {
    this.#ending ??= 'complete'
    this.#wake?.()
  }

  die(error: unknown): void {
    this.#ending ??= { error }
    this.#wake?.()
  }

  #makeRoom(): void {
    const waits = this.#room <= 0
    this.#room = AHEAD_BYTES
    if (waits) this.#source.resume()
  }

  #arrival(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve
    })
  }
}
