// What the streams that write bytes have in common: a loop that runs no faster than its stream is read.
import { asChunk, endsInHighSurrogate, sliceChunk, utf8Encoder } from '../bytes.js'
import { checkUnread } from '../request/message.js'
import { opener, type SourceReader } from './source.js'

/** How much of a chunk is handled before the reader has a say. */
const SLICE = 64 * 1024

export class Producer {
  readonly stream: ReadableStream<Uint8Array>
  /** Whether the stream has ended, failed or been cancelled. */
  stopped = false
  /** Sources that are open and not yet read to their end. */
  readonly #readers = new Map<unknown, SourceReader>()
  #controller!: ReadableStreamDefaultController<Uint8Array>
  #wanted = false
  #resume: (() => void) | undefined

  constructor() {
    const start = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
      this.#controller = controller
    }
    const pull = (): void => {
      this.#wanted = true
      this.#resume?.()
    }
    this.stream = new ReadableStream({ start, pull, cancel: () => this.#stop() }, { highWaterMark: 0 })
  }

  /** Runs `produce` from the first read on, and ends or fails the stream as it does. */
  async run(produce: () => Promise<void>): Promise<void> {
    try {
      await this.room()
      await produce()
      if (!this.stopped) this.#controller.close()
    } catch (error) {
      this.#controller.error(error)
    }
    this.#stop()
  }

  push(bytes: Uint8Array): void {
    if (bytes.length === 0 || this.stopped) return
    this.#wanted = false
    this.#controller.enqueue(bytes)
  }

  /** A promise if the reader has not asked for more yet. After a cancel it never settles. */
  room(): Promise<void> | undefined {
    if (this.#wanted && !this.stopped) return undefined
    return new Promise((resolve) => {
      this.#resume = resolve
    })
  }

  /** Starts reading a source, which is released if this stream stops first. */
  open(source: unknown): SourceReader {
    if (!this.#readers.has(source)) {
      checkUnread(source)
      this.#readers.set(source, opener(source)())
    }
    return this.#readers.get(source) as SourceReader
  }

  /** Visits each item of a source, as the reader asks for more. */
  async each(source: unknown, visit: (item: unknown) => Promise<void> | undefined): Promise<void> {
    const reader = this.open(source)
    for (;;) {
      const next = reader.next()
      const { done, value } = 'then' in next ? await next : next
      if (this.stopped) await this.room()
      if (done) break
      const wait = visit(value) ?? this.room()
      if (wait) await wait
    }
    this.#readers.delete(source)
  }

  /** Visits a source's bytes in slices. Strings count as UTF-8, wherever they are cut. */
  async eachSlice(source: unknown, visit: (bytes: Uint8Array) => void): Promise<void> {
    let surrogate = ''
    const visitText = (text: string, more: boolean): void => {
      surrogate = more && endsInHighSurrogate(text) ? text.slice(-1) : ''
      if (text !== surrogate) visit(utf8Encoder.encode(text.slice(0, text.length - surrogate.length)))
    }
    await this.each(source, async (item) => {
      const chunk = asChunk(item)
      for (let at = 0; at < chunk.length; at += SLICE) {
        const slice = sliceChunk(chunk, at, at + SLICE)
        if (typeof slice === 'string') visitText(surrogate + slice, true)
        else {
          visitText(surrogate, false)
          visit(slice)
        }
        await this.room()
      }
    })
    visitText(surrogate, false)
  }

  #stop(): void {
    this.stopped = true
    for (const reader of this.#readers.values()) reader.release()
    this.#readers.clear()
  }
}
