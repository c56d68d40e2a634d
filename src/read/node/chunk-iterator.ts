import type { Readable } from 'node:stream'
import { Queue } from '../../core/queue.js'

type Step = IteratorResult<Uint8Array, undefined>

interface Waiter {
  resolve(step: Step): void
  reject(error: unknown): void
}

const DONE: Step = { value: undefined, done: true }

/** A loop over a value's stream, which gets the chunks directly instead of through the stream's buffer. */
export class ChunkIterator implements AsyncIterableIterator<Uint8Array> {
  readonly #stream: Readable
  readonly #chunks = new Queue<Uint8Array>()
  readonly #waiters = new Queue<Waiter>()
  #ending: 'complete' | { error: unknown } | undefined

  constructor(stream: Readable) {
    this.#stream = stream
  }

  next(): Promise<Step> {
    if (this.#chunks.isEmpty && this.#ending === undefined) this.#stream._read(0)
    const step = this.#chunks.isEmpty && this.#ending === undefined ? undefined : this.#step()
    return step ?? new Promise((resolve, reject) => this.#waiters.push({ resolve, reject }))
  }

  async return(): Promise<Step> {
    this.#chunks.clear()
    if (this.#ending === 'complete') return DONE
    this.end()
    this.#stream.destroy()
    return DONE
  }

  [Symbol.asyncIterator](): this {
    return this
  }

  give(value: Uint8Array): void {
    const waiter = this.#waiters.shift()
    if (waiter === undefined) this.#chunks.push(value)
    else waiter.resolve({ value, done: false })
    if (!this.#waiters.isEmpty) this.#stream._read(0)
  }

  end(): void {
    this.#ending = 'complete'
    while (!this.#waiters.isEmpty) this.#waiters.shift()?.resolve(DONE)
  }

  fail(error: unknown): void {
    this.#ending ??= { error }
    while (!this.#waiters.isEmpty) this.#waiters.shift()?.reject(error)
  }

  #step(): Promise<Step> {
    const value = this.#chunks.shift()
    if (value !== undefined) return Promise.resolve({ value, done: false })
    return typeof this.#ending === 'object' ? Promise.reject(this.#ending.error) : Promise.resolve(DONE)
  }
}
