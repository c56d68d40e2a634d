import { aborted } from '../core/errors.js'
import { checkUnread } from '../request/message.js'
import { COLLECT } from './collect.js'
import { FieldReader } from './field-reader.js'
import type { CollectOptions, Field, FieldOf, ParserOptions, StreamSelector } from './options.js'
import { openWebStream } from './web-value.js'

/** Fields put in the stream's queue at a time. A pull costs far more than a field. */
const BATCH = 256

/**
 * A parser for `pipeThrough`: bytes or strings in, fields out. A streamed value that is not locked when the
 * next field is asked for is skipped.
 */
export class FormParserStream<Selector extends StreamSelector = undefined> {
  /** The fields. Those before an error come first. */
  readonly readable: ReadableStream<FieldOf<Selector, ReadableStream<Uint8Array>>>
  /** The body. */
  readonly writable: WritableStream<Uint8Array | string>
  readonly #reader: FieldReader<ReadableStream<Uint8Array>>
  #lock: { releaseLock(): void } | undefined

  constructor(options: ParserOptions<Selector> = {}) {
    const reader = new FieldReader(options, openWebStream)
    const { intake, backlog } = reader
    this.#reader = reader
    this.writable = new WritableStream({
      start: (controller) => {
        intake.onFailure = (error: unknown): void => controller.error(error)
      },
      write: (chunk) => intake.write(chunk),
      close: async () => {
        await intake.end()
        if (backlog.failed) throw backlog.error
      },
      abort: (reason) => intake.sourceFailed(reason ?? aborted()),
    })
    const start = (controller: ReadableStreamDefaultController): void => {
      reader.onOver = (): void => {
        this.#lock?.releaseLock()
        if (backlog.outcome === 'aborted' && options.signal?.aborted) controller.error(backlog.error)
      }
    }
    this.readable = new ReadableStream(
      {
        start,
        pull: (controller) => this.#pull(controller),
        cancel: async () => void (await reader.return()),
      },
      { highWaterMark: 0 },
    )
    Object.defineProperties(this.readable, {
      [COLLECT]: { value: this[COLLECT].bind(this) },
      [Symbol.asyncIterator]: { value: () => (reader.asked ? this.readable.values() : this.#takeOver()) },
    })
    intake.watchSignal()
    intake.start()
  }

  /** @internal */
  [COLLECT](options: CollectOptions): AsyncIterable<Field> {
    checkUnread(this.readable)
    const fields = this.#reader[COLLECT](options)
    this.#takeOver()
    return fields
  }

  /** Locks the readable side and reads round it, since a Web stream costs more for each field than parsing. */
  #takeOver(): FieldReader<ReadableStream<Uint8Array>> {
    this.#lock = this.readable.getReader()
    return this.#reader
  }

  async #pull(controller: ReadableStreamDefaultController): Promise<void> {
    let { value: field } = await this.#reader.next()
    if (field === undefined) controller.close()
    for (let count = 1; field !== undefined; count++) {
      controller.enqueue(field)
      field = count < BATCH && field.value !== undefined ? this.#reader.backlog.shift() : undefined
    }
  }
}
