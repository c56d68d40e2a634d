import { Readable } from 'node:stream'
import type { FileHead, FileInfo, Run } from '../../format/tokenizer.js'
import type { Source } from '../../sources/source.js'
import { cutRun } from '../../urlencoded/run.js'
import { STREAMING } from '../default-limits.js'
import { FieldIterator } from '../field-iterator.js'
import { FieldQueue } from '../field-queue.js'
import type { AnyField, ParserOptions } from '../options.js'
import type { Ending } from '../sink.js'
import { openNodeStream } from './value-readable.js'

type Listener = (this: Readable, key: string, value: string | Readable, file?: Partial<FileInfo>) => unknown

/** Who takes a field once the listeners have had it. With `'nobody'` yet, it waits on the readable side. */
type Taker = 'nobody' | 'listeners' | 'reader' | 'loop'

/** Characters that may wait in the readable side's buffer, which by itself counts only objects. */
const BUFFERED_TEXT = 64 * 1024
const NO_LISTENERS: Listener[] = []

/** Gives a `FormParser`'s fields to its listeners, and to its readable side or its loop, as fast as all take them. */
export class FieldEmitter extends FieldQueue<Readable> {
  /** Whether somebody has called `read`. */
  pulled = false
  /** Whether a field has gone to the listeners alone. */
  bypassed = false
  loop: FieldIterator<Readable> | undefined
  readonly #parser: Readable
  /** Found again whenever listeners come or go. */
  #taker: Taker | undefined
  #fieldListeners = NO_LISTENERS
  #streamListeners = NO_LISTENERS
  /** Whether a field has a listener to go to, where a loop's `'data'` listeners count too. */
  #isHeard = false
  /** Whether nothing holds the next field back, so that it need not be queued. */
  #direct = false
  /** The listener, while fields go directly to one listener and nowhere else, as they mostly do. */
  #sole: Listener | undefined
  #pendingListeners = 0
  /** The size of what has been pushed since the readable side was last empty. A full buffer counts as the most. */
  #buffered = 0
  /** Fields that waited on the readable side, for a listener that has come instead of a reader. */
  #returned: AnyField<Readable>[] | undefined

  constructor(parser: Readable, source: Source, options: ParserOptions) {
    super(source, options, STREAMING, openNodeStream)
    this.#parser = parser
  }

  get taker(): Taker {
    this.#taker ??= this.#findTaker()
    return this.#taker
  }

  override get isEmpty(): boolean {
    return !this.#returned?.length && super.isEmpty && !this.#hasBufferedForLoop()
  }

  override get isDelivered(): boolean {
    // The listener of a value that was cut short may be waiting for an end that never comes.
    return super.isDelivered && (this.#pendingListeners === 0 || this.cutsValue || this.#parser.destroyed)
  }

  /** Whether fields that waited on the readable side before a loop began are still there for it. */
  #hasBufferedForLoop(): boolean {
    return this.#buffered > 0 && this.loop !== undefined && this.ending !== 'stopped' && this.#parser.readableLength > 0
  }

  override field(key: string, value: string): void {
    if (this.#sole !== undefined) this.#heed(this.#sole.call(this.#parser, key, value))
    else if (this.#direct) this.#pass(this.taker, this.#isHeard ? this.#announce({ key, value }) : { key, value })
    else super.field(key, value)
  }

  override run(run: Run): number {
    return this.#direct ? cutRun(run, this) : super.run(run)
  }

  override fileStart(key: string, file: FileHead | undefined): void {
    this.#detour()
    super.fileStart(key, file)
  }

  override settle(ending: Ending, error: unknown): void {
    this.#detour()
    if (ending === 'stopped') this.#returned = undefined
    super.settle(ending, error)
  }

  /** The next field that is due, after the listeners have had it. */
  override shift(): AnyField<Readable> | undefined {
    const parser = this.#parser
    if (this.taker === 'loop' && this.#hasBufferedForLoop()) return readBuffered(parser)
    if (this.#pendingListeners > 0 && !parser.destroyed) return undefined
    const field = this.#returned?.shift() ?? super.shift()
    if (field === undefined || !this.#isHeard || parser.destroyed) return field
    if (this.loop) this.#show(field)
    else this.#announce(field)
    return field
  }

  /** A value that waited on the readable side has not been handed out yet. */
  override skipUntaken(): void {
    if (!this.#hasBufferedForLoop() && !this.#returned?.length) super.skipUntaken()
  }

  /** Exceptions of users' listeners, a value's too, fail the parser. */
  override update(): void {
    try {
      super.update()
    } catch (error) {
      this.#parser.destroy(error as Error)
    }
  }

  startLoop(): FieldIterator<Readable> {
    this.loop ??= new FieldIterator(this)
    this.takersChanged()
    return this.loop
  }

  /** Makes the next field look again at who listens and who reads. */
  takersChanged(): void {
    this.#taker = undefined
    this.#detour()
  }

  /** To be called after each `read`. */
  afterRead(): void {
    if (this.#parser.readableLength === 0 && (this.#buffered >= BUFFERED_TEXT || this.ending)) this.update()
  }

  /** To be called after each `unshift`, or a loop would not look for that field. */
  afterUnshift(): void {
    this.#buffered++
  }

  deliver(): void {
    if (this.#direct) return
    if (this.loop) {
      this.loop.serve()
      return
    }
    for (let { taker } = this; !this.isEmpty; taker = this.taker) {
      const field = this.#isOpen() ? this.shift() : undefined
      if (field === undefined) return
      this.#pass(taker, field)
    }
    this.#direct = this.ending === undefined && this.#isOpen()
  }

  /** Sends the next field through the queue. */
  #detour(): void {
    this.#direct = false
    this.#sole = undefined
  }

  #isOpen(): boolean {
    if (this.#parser.destroyed || this.taker === 'loop') return false
    if (this.#buffered > 0 && this.#parser.readableLength === 0) this.#buffered = 0
    return this.#pendingListeners === 0 && this.#buffered < BUFFERED_TEXT
  }

  #findTaker(): Taker {
    const parser = this.#parser
    this.#fieldListeners = parser.rawListeners('field') as Listener[]
    this.#streamListeners = parser.rawListeners('stream') as Listener[]
    const listeners = this.#fieldListeners.length + this.#streamListeners.length
    this.#isHeard = listeners > 0 || (this.loop !== undefined && parser.listenerCount('data') > 0)
    if (this.loop) return 'loop'
    if (this.pulled || parser.readableFlowing !== null) return 'reader'
    if (listeners === 0) return 'nobody'
    while (parser.readableLength > 0) {
      this.#returned ??= []
      this.#returned.push(readBuffered(parser))
    }
    return 'listeners'
  }

  /** Not `emit`, which would drop the promises. */
  #announce(field: AnyField<Readable>): AnyField<Readable> {
    const parser = this.#parser
    const { key, value, stream, filename, type, path } = field
    if (value !== undefined) for (const listener of this.#fieldListeners) this.#heed(listener.call(parser, key, value))
    else {
      for (const listener of this.#streamListeners) {
        this.#heed(listener.call(parser, key, stream, { filename, type, path }))
      }
    }
    return field
  }

  /** A loop's fields go round the readable side's buffer, which is slow, so `'data'` is emitted here. */
  #show(field: AnyField<Readable>): void {
    try {
      this.#parser.emit('data', this.#announce(field))
    } catch (error) {
      this.#parser.destroy(error as Error)
    }
  }

  /** `taker` is from before the listeners were called, which may have removed themselves. */
  #pass(taker: Taker, field: AnyField<Readable>): void {
    if (taker === 'listeners') {
      this.bypassed = true
      if (this.#streamListeners.length === 0) this.skipUntaken()
      // A stream that has been told to flow would ask for its bytes only in the next tick.
      if (field.stream?.readableFlowing) field.stream.read(0)
      if (this.#direct && this.#fieldListeners.length === 1) this.#sole = this.#fieldListeners[0]
      return
    }
    const hasRoom = this.#parser.push(field)
    if (this.#parser.readableLength === 0) return
    this.#buffered += hasRoom ? 1 + field.key.length + (field.value?.length ?? 0) : BUFFERED_TEXT
    if (this.#buffered >= BUFFERED_TEXT) this.#detour()
  }

  #heed(result: unknown): void {
    if (typeof (result as Partial<Promise<unknown>> | undefined)?.then === 'function') this.#waitFor(result)
  }

  #waitFor(result: unknown): void {
    this.#pendingListeners++
    this.#detour()
    Promise.resolve(result).then(
      () => {
        this.#pendingListeners--
        this.update()
      },
      (error: unknown) => this.#parser.destroy((error ?? new Error('A listener was rejected')) as Error),
    )
  }
}

/** Reads without counting as a reader. */
function readBuffered(parser: Readable): AnyField<Readable> {
  return Readable.prototype.read.call(parser)
}
