import { Buffer } from 'node:buffer'
import { type Readable, Transform, type TransformCallback } from 'node:stream'
import { aborted } from '../core/errors.js'
import { COLLECT } from './collect.js'
import { Delivery } from './delivery.js'
import { Intake } from './intake.js'
import { iterateObjects } from './iterate-objects.js'
import type { CollectOptions, Field, FieldOf, ParserOptions, StreamSelector } from './options.js'
import { followSource } from './piped-source.js'

/** Gives the parser's own events their types, and leaves the others as they are in a `Transform`. */
interface Listen<This> {
  /** A field. A promise that the listener returns holds back the next one. */
  (event: 'field', listener: (key: string, value: string) => unknown): This
  /** A value chosen by the `stream` option. Parsing waits until it is read or destroyed. */
  (event: 'stream', listener: (key: string, value: Readable) => unknown): This
  (event: 'error', listener: (error: Error) => void): This
  (...args: Parameters<Transform['on']>): This
}

/**
 * A `Transform` from bytes to fields. It emits `'field' (key, value)` and `'stream' (key, readable)`, and its
 * readable side gives the same fields as objects. With listeners and no reader, they go to the listeners alone.
 */
export class FormParser<Selector extends StreamSelector = undefined> extends Transform {
  declare on: Listen<this>
  declare once: Listen<this>
  readonly #delivery: Delivery
  readonly #intake: Intake
  /** The callback of the write or flush in progress. */
  #callback: TransformCallback | undefined
  readonly #hasHeaders: boolean

  constructor(options: ParserOptions<Selector> = {}) {
    super({ readableObjectMode: true, decodeStrings: false })
    this.#delivery = new Delivery(this, () => this.#settle())
    this.#intake = new Intake(this.#delivery, options, false)
    this.#hasHeaders = options.headers !== undefined
    this.on('pipe', (source: Readable) => followSource(source, this, this.#intake))
    this.on('removeListener', this.#onListener)
    this.on('newListener', this.#onListener)
    this.#intake.watchSignal()
  }

  /** @internal */
  override _transform(chunk: Buffer | string, encoding: BufferEncoding, callback: TransformCallback): void {
    this.#callback = callback
    this.#intake.start()
    this.#delivery.beforeWrite()
    const isText = typeof chunk !== 'string' || /^utf-?8$/i.test(encoding)
    const wait = this.#intake.write(isText ? chunk : Buffer.from(chunk, encoding))
    if (wait) wait.then(() => this.#acceptMore())
    else this.#acceptMore()
  }

  /** @internal */
  override _flush(callback: TransformCallback): void {
    this.#callback = callback
    this.#intake.start()
    this.#intake.end()
  }

  /** @internal */
  override _destroy(error: Error | null, callback: (error: Error | null) => void): void {
    this.#intake.unwatchSignals()
    if (!this.#intake.closed || !this.#delivery.isEmpty) this.#intake.abort(error ?? aborted())
    callback(error)
    if (this.#callback) this.#callBack(error ?? aborted())
  }

  /** @internal */
  override read(size?: number): unknown {
    // Node itself calls read(0), to fill the buffer.
    if (size !== 0 && !this.#delivery.pulled) {
      this.#delivery.pulled = true
      this.#delivery.audienceChanged()
      this.#delivery.update()
    }
    const field: unknown = super.read(size)
    this.#delivery.afterRead()
    return field
  }

  /** @internal */
  override pause(): this {
    this.#delivery.audienceChanged()
    return super.pause()
  }

  /** The fields. Leaving the loop destroys the parser. */
  override [Symbol.asyncIterator](): AsyncIterableIterator<FieldOf<Selector, Readable>>
  /** The inherited signature, without which `pipeline` is typed to refuse the parser. */
  override [Symbol.asyncIterator](unused?: never): ReturnType<Transform[typeof Symbol.asyncIterator]>
  override [Symbol.asyncIterator](): AsyncIterableIterator<unknown> {
    return iterateObjects(this, () => this.#delivery.take())
  }

  /** @internal */
  [COLLECT](options: CollectOptions): AsyncIterable<Field> {
    this.#intake.startCollecting(options, this.#delivery.bypassed || this.readableDidRead)
    return this[Symbol.asyncIterator]() as AsyncIterable<Field>
  }

  #onListener(event: string | symbol): void {
    if (event === 'field' || event === 'stream' || event === 'data' || event === 'readable') {
      this.#delivery.audienceChanged()
      if (this.#callback || this.writableEnded || this.readableLength > 0) {
        process.nextTick(() => this.#delivery.update())
      }
    } else if (event === 'error' && this.#hasHeaders) {
      // Headers can be refused before a source comes, but not before somebody can hear it.
      process.nextTick(() => this.#intake.start())
    }
  }

  /** After a failure the write stays open, so that the source waits while earlier fields are delivered. */
  #acceptMore(): void {
    if (!this.#intake.closed) this.#callBack()
  }

  #callBack(error?: Error): void {
    const callback = this.#callback
    this.#callback = undefined
    callback?.(error)
  }

  #settle(): void {
    const { outcome, error, hasReader, listenersOnly } = this.#delivery
    if (this.destroyed) return
    if (outcome === 'finished') {
      this.#callBack()
      if (listenersOnly) this.resume()
    } else if (outcome === 'aborted' || this.readableLength === 0 || !hasReader) this.destroy(error as Error)
  }
}
