import { aborted, ignore } from '../../core/errors.js'
import { WrittenSource } from '../../sources/written.js'
import { READER, streamingReader } from '../fields.js'
import type { AnyField, FieldOf, Flag, ParserOptions, StreamSelector } from '../options.js'
import { PollingIterator } from '../polling-iterator.js'
import type { Reader } from '../reader.js'
import { openWebStream } from './value-stream.js'

type Bytes = ReadableStream<Uint8Array>

/** How many fields are put in the stream's queue at a time, since a pull costs far more than a field. */
const BATCH = 256

/** A `WritableStream`, as a source. */
class WebWrittenSource extends WrittenSource {
  #controller!: WritableStreamDefaultController
  /** Fails the `close` of the stream, if it is under way. */
  #failClose: (reason: unknown) => void = ignore

  readonly writable: WritableStream<Uint8Array | string> = new WritableStream({
    start: (controller) => {
      this.#controller = controller
      // `abort` is not called until the write under way has ended, which may be waiting for a value's reader.
      const { signal } = controller as { signal?: AbortSignal }
      signal?.addEventListener('abort', () => queueMicrotask(() => this.receiver?.die(signal.reason)))
    },
    write: (chunk) => new Promise((resolve) => this.write(chunk, () => resolve())),
    close: () =>
      new Promise((resolve, reject) => {
        this.#failClose = reject
        this.receiver?.end()
        resolve()
      }),
    abort: (reason) => this.receiver?.die(reason ?? aborted()),
  })

  override release(reason: unknown): void {
    this.#controller.error(reason)
    this.#failClose(reason)
    this.resume()
  }
}

/**
 * A parser for `pipeThrough`: bytes or strings in, fields out. A file or streamed value that is not locked when the
 * next field is asked for is skipped.
 */
export class FormParserStream<Selector extends StreamSelector = undefined, Multipart extends Flag = undefined> {
  /** The fields. Those before an error come first. */
  readonly readable: ReadableStream<FieldOf<Selector, Multipart, Bytes>>
  /** The body. */
  readonly writable: WritableStream<Uint8Array | string>
  /** @internal */
  readonly [READER]: Reader<Bytes>

  constructor(options: ParserOptions<Selector, Multipart> = {}) {
    const source = new WebWrittenSource()
    this[READER] = streamingReader(source, options, openWebStream)
    this.writable = source.writable
    this.readable = openReadable(this[READER]) as this['readable']
    this[READER].wait(ignore)
  }
}

function openReadable(reader: Reader<Bytes>): ReadableStream {
  const { signal } = reader.options
  let lock: { releaseLock(): void } | undefined
  const fields = new PollingIterator<AnyField<Bytes>>({
    poll: () => reader.poll(),
    wait: (wake) => reader.wait(wake),
    skipUnread: () => reader.skipUnread(),
    stop(reason): void {
      reader.stop(reason)
      lock?.releaseLock()
    },
  })
  async function pull(controller: ReadableStreamDefaultController): Promise<void> {
    let field: AnyField<Bytes> | undefined | null = (await fields.next()).value
    if (field === undefined) controller.close()
    for (let count = 1; field; count++) {
      controller.enqueue(field)
      // Polling at the end could throw, and the stream would then drop the fields that are in its queue.
      field = count < (signal ? 1 : BATCH) && field.value !== undefined && !reader.isAtEnd ? reader.poll() : undefined
    }
  }
  const readable = new ReadableStream({ pull, cancel: async () => void (await fields.return()) }, { highWaterMark: 0 })
  // A loop locks the stream and polls the reader itself, since a Web stream costs more for each field than parsing does.
  const iterate = (): AsyncIterator<unknown> => {
    if (reader.given > 0) return readable.values()
    lock = readable.getReader()
    return fields
  }
  return Object.defineProperties(readable, { [READER]: { value: reader }, [Symbol.asyncIterator]: { value: iterate } })
}
