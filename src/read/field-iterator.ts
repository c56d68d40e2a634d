import { aborted } from '../core/errors.js'
import { Queue } from '../core/queue.js'
import { specimens } from '../core/specimen.js'
import { iterableSource } from '../sources/iterator.js'
import { COLLECT, type Handover } from './collect.js'
import { STREAMING } from './default-limits.js'
import { FieldQueue } from './field-queue.js'
import type { AnyField } from './options.js'
import { openWebStream } from './web/value-stream.js'

type Step<Stream> = IteratorResult<AnyField<Stream>, undefined>

interface Waiter<Stream> {
  resolve(step: Step<Stream>): void
  reject(error: unknown): void
}

/** Hands out a queue's fields on request. An async generator would take several times as long for each. */
export class FieldIterator<Stream> implements AsyncIterableIterator<AnyField<Stream>> {
  state: 'unused' | 'used' | 'over' = 'unused'
  /** Called when a field is wanted and none is there. */
  onWait: (() => void) | undefined
  /** Called when there will be no more fields. */
  onOver: (() => void) | undefined
  readonly #queue: FieldQueue<Stream>
  readonly #waiters = new Queue<Waiter<Stream>>()

  constructor(queue: FieldQueue<Stream>) {
    this.#queue = queue
    keepSpecimens()
  }

  next(): Promise<Step<Stream>> {
    const queue = this.#queue
    if (this.state === 'unused') this.state = 'used'
    if (this.#waiters.isEmpty) {
      if (queue.reading !== undefined) queue.skipUntaken()
      const value = queue.shift()
      if (value !== undefined) return Promise.resolve({ value, done: false })
    }
    return new Promise((resolve, reject) => {
      this.#waiters.push({ resolve, reject })
      this.onWait?.()
      queue.update()
    })
  }

  async return(): Promise<Step<Stream>> {
    const wasOver = this.state === 'over'
    this.state = 'over'
    if (!wasOver) this.#queue.driver.stop(aborted(new Error('The reader of the form stopped')))
    return { value: undefined, done: true }
  }

  [Symbol.asyncIterator](): this {
    return this
  }

  [COLLECT](): Handover {
    return { driver: this.#queue.driver, hasGivenFields: this.state !== 'unused', takeFields: () => this }
  }

  serve(): void {
    const queue = this.#queue
    while (!this.#waiters.isEmpty) {
      const value = queue.shift()
      if (value === undefined && !(queue.ending && queue.isDelivered)) return
      const waiter = this.#waiters.shift() as Waiter<Stream>
      if (value !== undefined) waiter.resolve({ value, done: false })
      else if (queue.ending !== 'complete' && this.state !== 'over') waiter.reject(queue.error)
      else waiter.resolve({ value: undefined, done: true })
      if (value === undefined) this.state = 'over'
    }
    if (this.state !== 'over' && queue.ending !== 'stopped') return
    queue.driver.unwatch()
    this.onOver?.()
  }
}

const keepSpecimens = specimens(
  () => new FieldIterator(new FieldQueue(iterableSource([]), {}, STREAMING, openWebStream)),
)
