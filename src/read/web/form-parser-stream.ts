import { checkOptions } from '../../core/check-options.js'
import { aborted } from '../../core/errors.js'
import { WrittenSource } from '../../sources/written.js'
import { COLLECT, type Handover } from '../collect.js'
import { STREAMING } from '../default-limits.js'
import { FieldIterator } from '../field-iterator.js'
import { FieldQueue } from '../field-queue.js'
import { type FieldOf, type Flag, PARSER_RULES, type ParserOptions, type StreamSelector } from '../options.js'
import { openWebStream } from './value-stream.js'

type Bytes = ReadableStream<Uint8Array>

/** Fields put in the stream's queue at a time. A pull costs far more than a field. */
const BATCH = 256

/**
 * A parser for `pipeThrough`: bytes or strings in, fields out. A file or streamed value that is not locked when the
 * next field is asked for is skipped.
 */
export class FormParserStream<Selector extends StreamSelector = undefined, Multipart extends Flag = undefined> {
  /** The fields. Those before an error come first. */
  readonly readable: ReadableStream<FieldOf<Selector, Multipart, Bytes>>
  /** The body. */
  readonly writable: WritableStream<Uint8Array | string>
  readonly #queue: FieldQueue<Bytes>
  readonly #iterator: FieldIterator<Bytes>
  #lock: { releaseLock(): void } | undefined
  /** Settles the writable side's `close`. */
  #closing: { resolve(): void; reject(error: unknown): void } | undefined

  constructor(options: ParserOptions<Selector, Multipart> = {}) {
    checkOptions(options, PARSER_RULES)
    const source = new WrittenSource()
    this.#queue = new FieldQueue(source, options, STREAMING, openWebStream)
    this.#iterator = new FieldIterator(this.#queue)
    this.#queue.onUpdate(() => this.#serve())
    this.writable = this.#openWritable(source)
    this.readable = this.#openReadable(options.signal)
    this.#queue.driver.start()
  }

  /** @internal */
  [COLLECT](): Handover {
    const { driver, hasGivenFields } = this.#iterator[COLLECT]()
    return { driver, hasGivenFields: hasGivenFields || this.readable.locked, takeFields: () => this.#takeOver() }
  }

  #openWritable(source: WrittenSource): WritableStream<Uint8Array | string> {
    const { driver } = this.#queue
    return new WritableStream({
      start(controller: WritableStreamDefaultController): void {
        const release = (reason: unknown): void => {
          controller.error(reason)
          source.settle()
        }
        source.onRelease = release
        // `abort` is not called until the write under way has ended, which may wait for a value's reader.
        const { signal } = controller as { signal?: AbortSignal }
        signal?.addEventListener('abort', () => queueMicrotask(() => driver.die(signal.reason)))
      },
      write: (chunk) => new Promise((resolve) => source.write(chunk, () => resolve())),
      close: () =>
        new Promise((resolve, reject) => {
          this.#closing = { resolve, reject }
          source.receiver?.end()
        }),
      abort: (reason) => driver.die(reason ?? aborted()),
    })
  }

  #openReadable(signal: AbortSignal | undefined): this['readable'] {
    const queue = this.#queue
    const iterator = this.#iterator
    const start = (controller: ReadableStreamDefaultController): void => {
      const finish = (): void => {
        this.#lock?.releaseLock()
        if (queue.ending === 'stopped' && signal?.aborted) controller.error(queue.error)
      }
      iterator.onOver = finish
    }
    const cancel = async (): Promise<void> => void (await iterator.return())
    const readable = new ReadableStream({ start, pull: (to) => this.#pull(to), cancel }, { highWaterMark: 0 })
    return Object.defineProperties(readable, {
      [COLLECT]: { value: () => this[COLLECT]() },
      [Symbol.asyncIterator]: { value: () => (iterator.state === 'unused' ? this.#takeOver() : readable.values()) },
    })
  }

  #serve(): void {
    const { ending, error } = this.#queue
    this.#iterator.serve()
    if (ending === 'complete') this.#closing?.resolve()
    else if (ending) this.#closing?.reject(error)
  }

  /** Locks the readable side and reads round it, since a Web stream costs more for each field than parsing. */
  #takeOver(): FieldIterator<Bytes> {
    this.#lock = this.readable.getReader()
    return this.#iterator
  }

  async #pull(controller: ReadableStreamDefaultController): Promise<void> {
    let { value: field } = await this.#iterator.next()
    if (field === undefined) controller.close()
    for (let count = 1; field !== undefined; count++) {
      controller.enqueue(field)
      field = count < BATCH && field.value !== undefined ? this.#queue.shift() : undefined
    }
  }
}
