import { Readable } from 'node:stream'
import { Backlog } from './backlog.js'
import { openNodeStream } from './node-value.js'
import type { Field, StreamedField } from './options.js'

type Listener = (this: Readable, key: string, value: string | Readable) => unknown

/** Characters that may wait in the readable side's buffer, which by itself counts only objects. */
const BUFFERED_TEXT = 64 * 1024

/** Gives a `FormParser`'s fields to its listeners and its readable side, as fast as both take them. */
export class Delivery extends Backlog<Readable> {
  /** Whether somebody has called `read`, or is about to. */
  pulled = false
  /** Whether a field has gone to the listeners alone. */
  bypassed = false
  readonly #parser: Readable
  readonly #settled: () => void
  #fieldListeners: Listener[] = []
  #streamListeners: Listener[] = []
  #listenersChanged = true
  /** Whether it is known that nothing listens for fields or for data. */
  #unwatched = false
  /** Whether fields go to the readable side. */
  #pushing = true
  /** Whether nothing holds the next field back, so that it need not be queued. */
  #direct = false
  /** The listener, while fields go directly to one listener and nowhere else, as they mostly do. */
  #sole: Listener | undefined
  #pendingListeners = 0
  #full = false
  #bufferedText = 0
  /** Fields that waited on the readable side, for a listener that has come instead of a reader. */
  readonly #returned: (Field | StreamedField<Readable>)[] = []

  /** `settled` is called when all that is left to deliver is the end or the error. */
  constructor(parser: Readable, settled: () => void) {
    super(openNodeStream, () => this.#deliver())
    this.#parser = parser
    this.#settled = settled
  }

  get hasReader(): boolean {
    return this.pulled || this.#parser.readableFlowing !== null
  }

  get listenersOnly(): boolean {
    return !this.#pushing
  }

  override get isEmpty(): boolean {
    return this.#returned.length === 0 && super.isEmpty
  }

  override shift(): Field | StreamedField<Readable> | undefined {
    return this.#returned.length > 0 ? this.#returned.shift() : super.shift()
  }

  override field(key: string, value: string): void {
    if (this.#sole !== undefined) this.#heed(this.#sole.call(this.#parser, key, value))
    else if (this.#direct) this.#send({ key, value })
    else super.field(key, value)
  }

  override valueStart(key: string): void {
    this.#detour()
    super.valueStart(key)
  }

  override abort(reason: unknown): void {
    this.#detour()
    this.#returned.length = 0
    super.abort(reason)
  }

  /** Makes the next field look again at who listens and who reads. */
  audienceChanged(): void {
    this.#listenersChanged = true
    this.#unwatched = false
    this.#detour()
  }

  /** Opens the direct way, if it can be, before a chunk's fields arrive. */
  beforeWrite(): void {
    if (!this.#direct) this.update()
  }

  /** To be called after each `read`. */
  afterRead(): void {
    if (this.#parser.readableLength > 0) return
    this.#bufferedText = 0
    if (this.#full || this.failed) this.update()
  }

  /** `read` for a loop. Unless others are watching, fields go round the readable side's buffer, which is slow. */
  take(): unknown {
    if (this.outcome === 'aborted') return null
    if (this.#parser.readableLength === 0) {
      const field = this.#unwatched ? this.shift() : undefined
      if (field !== undefined) return field
      this.#bufferedText = 0
      this.update()
    }
    return Readable.prototype.read.call(this.#parser)
  }

  #deliver(): void {
    try {
      while (this.#isOpen() && this.outcome !== 'aborted') {
        const field = this.shift()
        if (field === undefined) break
        this.#send(field)
      }
    } catch (error) {
      this.#parser.destroy(error as Error)
    }
    if (this.#isOpen() && this.isEmpty && !this.outcome) this.#direct = true
    else this.#detour()
    // The listener of a value that was cut short may be waiting for an end that never comes.
    const delivered = this.isEmpty && (this.#pendingListeners === 0 || this.outcome === 'cut')
    if (this.outcome === 'aborted' || (this.outcome && delivered)) this.#settled()
  }

  /** Sends the next field through the queue. */
  #detour(): void {
    this.#direct = false
    this.#sole = undefined
  }

  #isOpen(): boolean {
    if (this.#listenersChanged) this.#findAudience()
    if (this.#parser.readableLength === 0) this.#full = false
    return this.#pendingListeners === 0 && !this.#full && !this.#parser.destroyed
  }

  #findAudience(): void {
    const parser = this.#parser
    this.#listenersChanged = false
    this.#fieldListeners = parser.rawListeners('field') as Listener[]
    this.#streamListeners = parser.rawListeners('stream') as Listener[]
    const listeners = this.#fieldListeners.length + this.#streamListeners.length
    this.#pushing = this.hasReader || listeners === 0
    this.#unwatched = listeners + parser.listenerCount('data') === 0
    while (!this.#pushing && parser.readableLength > 0) this.#returned.push(Readable.prototype.read.call(parser))
  }

  #send(field: Field | StreamedField<Readable>): void {
    if (field.value !== undefined) this.#call(this.#fieldListeners, field.key, field.value)
    else this.#call(this.#streamListeners, field.key, field.stream)
    if (this.#pushing) this.#push(field)
    else {
      this.bypassed = true
      if (this.#streamListeners.length === 0) this.skipUntaken()
      if (this.#direct && this.#fieldListeners.length === 1) this.#sole = this.#fieldListeners[0]
    }
  }

  /** Not `emit`, which would drop the promises. */
  #call(listeners: Listener[], key: string, value: string | Readable): void {
    for (let at = 0; at < listeners.length; at++) this.#heed(listeners[at].call(this.#parser, key, value))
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

  #push(field: Field | StreamedField<Readable>): void {
    const hasRoom = this.#parser.push(field)
    if (this.#parser.readableLength === 0) return
    this.#bufferedText += field.key.length + (field.value?.length ?? 0)
    if (hasRoom && this.#bufferedText < BUFFERED_TEXT) return
    this.#full = true
    this.#detour()
  }
}
