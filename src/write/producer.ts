import { nextTurn } from '#platform'
import { asChunk, ByteBuffer, endsInHighSurrogate, SLICE_BYTES, sliceChunk, utf8Encoder } from '../core/bytes.js'
import { checkUnread } from '../request/message.js'
import { opener, type SourceReader } from '../streams/source.js'

/** What the streams that write bytes have in common: a loop that runs no faster than its stream is read. */
export class Producer {
  readonly stream: ReadableStream<Uint8Array>
  /** Whether the stream has ended, failed or been cancelled. */
  #stopped = false
  /** Sources that are open and not yet read to their end. */
  readonly #readers = new Map<unknown, SourceReader>()
  #controller!: ReadableStreamDefaultController<Uint8Array>
  #wanted = false
  #resume: (() => void) | undefined
  readonly #gathered = new ByteBuffer()
  readonly #gather: (() => void) | undefined
  #flushDue = false

  /** `gather` pushes whatever the caller has been holding back. */
  constructor(gather?: () => void) {
    this.#gather = gather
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
      this.#flush()
      if (!this.#stopped) this.#controller.close()
    } catch (error) {
      this.#controller.error(error)
    }
    this.#stop()
  }

  /** Takes a copy of the bytes. Small pieces are gathered, since each chunk of a Web stream is costly. */
  push(bytes: Uint8Array): void {
    this.#gathered.append(bytes)
    if (this.#gathered.length >= SLICE_BYTES / 2) this.#send()
  }

  /** A promise if the reader has not asked for more yet. After a cancel it never settles. */
  room(): Promise<void> | undefined {
    if (this.#wanted && !this.#stopped) return undefined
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
      if (this.#stopped) await this.room()
      if (done) break
      const wait = visit(value) ?? this.room()
      this.#flushSoon()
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
      // A character may take three bytes.
      const step = typeof chunk === 'string' ? SLICE_BYTES / 4 : SLICE_BYTES
      for (let at = 0; at < chunk.length; at += step) {
        const slice = sliceChunk(chunk, at, at + step)
        if (typeof slice === 'string') visitText(surrogate + slice, true)
        else {
          visitText(surrogate, false)
          visit(slice)
        }
        const wait = this.room()
        if (wait) await wait
      }
    })
    visitText(surrogate, false)
  }

  /** Gathering lasts one turn of the event loop at most, so that a slow source is passed on as it comes. */
  #flushSoon(): void {
    if (this.#flushDue) return
    this.#flushDue = true
    nextTurn().then(() => {
      this.#flushDue = false
      this.#flush()
    })
  }

  #flush(): void {
    this.#gather?.()
    this.#send()
  }

  #send(): void {
    if (this.#gathered.length === 0 || this.#stopped) return
    this.#wanted = false
    this.#controller.enqueue(this.#gathered.view().slice())
    this.#gathered.clear()
  }

  #stop(): void {
    this.#stopped = true
    for (const reader of this.#readers.values()) reader.release()
    this.#readers.clear()
  }
}
