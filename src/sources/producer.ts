import { nextTurn } from '#platform'
import { asChunk, ByteBuffer, SLICE_BYTES, sliceChunk } from '../core/bytes.js'
import { Utf8Chunks } from '../text/utf8-chunks.js'
import { SourceReader, type Visit } from './source-reader.js'
import { toSource } from './to-source.js'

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
    if (bytes.length >= SLICE_BYTES / 2) {
      this.#send()
      this.#enqueue(bytes)
    } else this.#gathered.append(bytes)
    if (this.#gathered.length >= SLICE_BYTES / 2) this.#send()
  }

  /** A promise if the reader has not asked for more yet. After a cancel it never settles. */
  room(): Promise<void> | undefined {
    if (this.#wanted && !this.#stopped) return undefined
    return new Promise((resolve) => {
      this.#resume = resolve
    })
  }

  /** Takes all of the streams, or none if one has been read already. They are released if this stream stops first. */
  open(streams: unknown[]): void {
    const sources = streams.map(toSource)
    for (const source of sources) source.checkUnread?.()
    for (const [at, stream] of streams.entries()) {
      if (!this.#readers.has(stream)) this.#readers.set(stream, new SourceReader(sources[at]))
    }
  }

  /** Visits each item of a source, as the reader asks for more. */
  async each(source: unknown, visit: Visit): Promise<void> {
    if (!this.#readers.has(source)) this.open([source])
    await this.#readers.get(source)?.each((item) => {
      const wait = (this.#stopped ? undefined : visit(item)) ?? this.room()
      this.#flushSoon()
      return wait
    })
    this.#readers.delete(source)
  }

  /** Visits a source's bytes in slices. Strings count as UTF-8. */
  async eachSlice(source: unknown, visit: (bytes: Uint8Array) => void): Promise<void> {
    const utf8 = new Utf8Chunks()
    await this.each(source, async (item) => {
      const chunk = asChunk(item)
      // A character may take three bytes.
      const step = typeof chunk === 'string' ? SLICE_BYTES / 4 : SLICE_BYTES
      for (let at = 0; at < chunk.length; at += step) {
        if (typeof chunk !== 'string') visit(utf8.end())
        visit(utf8.write(sliceChunk(chunk, at, at + step)))
        const wait = this.room()
        if (wait) await wait
      }
    })
    visit(utf8.end())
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
    if (this.#gathered.length > 0) this.#enqueue(this.#gathered.view())
    this.#gathered.clear()
  }

  #enqueue(bytes: Uint8Array): void {
    if (this.#stopped) return
    this.#wanted = false
    this.#controller.enqueue(new Uint8Array(bytes))
  }

  #stop(): void {
    this.#stopped = true
    for (const reader of this.#readers.values()) reader.release()
    this.#readers.clear()
  }
}
