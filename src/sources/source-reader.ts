import { Queue } from '../core/queue.js'
import type { Receiver, Source } from './source.js'

/** A promise holds back the next item. */
export type Visit = (item: unknown) => Promise<void> | undefined

/** Takes a source at once, and visits its items later. A failure meanwhile is kept until then. */
export class SourceReader implements Receiver {
  readonly #source: Source
  readonly #items = new Queue<unknown>()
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
      if (this.#items.isEmpty && !this.#ending) this.#source.resume()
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
    return false
  }

  end(): void {
    this.#ending ??= 'complete'
    this.#wake?.()
  }

  die(error: unknown): void {
    this.#ending ??= { error }
    this.#wake?.()
  }

  #arrival(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve
    })
  }
}
