import { Buffer } from 'node:buffer'
import { type Readable, Transform } from 'node:stream'
import { checkOptions } from '../../core/check-options.js'
import { aborted, ignore } from '../../core/errors.js'
import { specimens } from '../../core/specimen.js'
import type { FileInfo } from '../../format/tokenizer.js'
import { lossOf, messageOf, type NodeStream } from '../../sources/node-stream.js'
import { followPipe } from '../../sources/piped.js'
import { WrittenSource } from '../../sources/written.js'
import { COLLECT, type Handover } from '../collect.js'
import { type FieldOf, type Flag, PARSER_RULES, type ParserOptions, type StreamSelector } from '../options.js'
import { FieldEmitter } from './field-emitter.js'

type Callback = (error?: Error | null) => void

/** Gives the parser's own events their types, and leaves the others as they are in a `Transform`. */
interface Listen<This> {
  /** A field. A promise that the listener returns holds back the next one. */
  (event: 'field', listener: (key: string, value: string) => unknown): This
  /** A file, or a value chosen by the `stream` option. Parsing waits until it is read or destroyed. */
  (event: 'stream', listener: (key: string, value: Readable, file: Partial<FileInfo>) => unknown): This
  (event: 'error', listener: (error: Error) => void): This
  (...args: Parameters<Transform['on']>): This
}

const STREAM_OPTIONS = { readableObjectMode: true, decodeStrings: false }
const LISTENER_METHODS = ['on', 'addListener', 'prependListener', 'off', 'removeListener'] as const

/**
 * A `Transform` from bytes to fields. It emits `'field' (key, value)` and `'stream' (key, readable, file)`, and its
 * readable side gives the same fields as objects. With listeners and no reader, they go to the listeners alone.
 */
export class FormParser<
  Selector extends StreamSelector = undefined,
  Multipart extends Flag = undefined,
> extends Transform {
  declare on: Listen<this>
  declare once: Listen<this>
  readonly #source = new WrittenSource()
  readonly #emitter: FieldEmitter
  /** The callback of `_final`, until the fields are out. */
  #finish: Callback | undefined
  #lastPiped: NodeStream | undefined

  // Node's own events for this can be removed by `removeAllListeners`.
  static {
    for (const name of LISTENER_METHODS) {
      const inherited = Transform.prototype[name] as (event: unknown, listener: unknown) => unknown
      const value = function (this: FormParser, event: unknown, listener: unknown): unknown {
        inherited.call(this, event, listener)
        if (event === 'error') this.#refuseSoon()
        else if (event === 'field' || event === 'stream' || event === 'data' || event === 'readable')
          this.#takersChanged()
        return this
      }
      Object.defineProperty(FormParser.prototype, name, { value, writable: true, configurable: true })
    }
  }

  constructor(options: ParserOptions<Selector, Multipart> = {}) {
    super(STREAM_OPTIONS)
    checkOptions(options, PARSER_RULES)
    this.#emitter = new FieldEmitter(this, this.#source, options)
    this.#emitter.onUpdate(() => this.#serve())
    this.#emitter.driver.watch(options.signal)
    keepSpecimens()
  }

  /** @internal */
  override _write(chunk: Buffer | string, encoding: BufferEncoding, callback: Callback): void {
    const isEncoded = typeof chunk === 'string' && !/^utf-?8$/i.test(encoding)
    this.#emitter.driver.start()
    this.#source.write(isEncoded ? Buffer.from(chunk, encoding) : chunk, callback)
    if (this.destroyed) this.#source.settle(this.errored ?? aborted())
  }

  /** @internal */
  override _final(callback: Callback): void {
    this.#finish = callback
    this.#emitter.driver.start()
    this.#source.receiver?.end()
  }

  /** @internal */
  override _destroy(error: Error | null, callback: Callback): void {
    const { driver, ending, isDelivered } = this.#emitter
    driver.unwatch()
    // The collector is slow to notice that a Writable has gone, and the whole request would wait with it.
    this.#lastPiped = undefined
    // After its own failure the parser keeps the fields before it, for a loop.
    const isOwn = ending === 'complete' ? isDelivered && !error : ending !== undefined && error === this.#emitter.error
    if (!isOwn) driver.stop(error ?? aborted())
    else if (error) this.#emitter.update()
    callback(error)
    if (ending !== 'complete') this.#source.settle(error ?? aborted())
    this.#callFinish(error)
  }

  /** @internal */
  override read(size?: number): unknown {
    // Node itself calls read(0), to fill the buffer.
    if (size !== 0 && !this.#emitter.pulled) {
      this.#emitter.pulled = true
      this.#emitter.takersChanged()
      this.#emitter.update()
    }
    const field: unknown = super.read(size)
    this.#emitter.afterRead()
    return field
  }

  /** @internal */
  override unshift(field: unknown): void {
    super.unshift(field)
    this.#emitter.afterUnshift()
  }

  /** @internal */
  override pause(): this {
    this.#emitter.takersChanged()
    return super.pause()
  }

  /** @internal */
  override removeAllListeners(...event: [(string | symbol)?]): this {
    super.removeAllListeners(...event)
    this.#takersChanged()
    return this
  }

  /** @internal */
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    if (event === 'pipe') this.#follow(args[0] as NodeStream)
    return super.emit(event, ...args)
  }

  /** The fields. Leaving the loop destroys the parser. */
  override [Symbol.asyncIterator](): AsyncIterableIterator<FieldOf<Selector, Multipart, Readable>>
  /** The inherited signature, without which `pipeline` is typed to refuse the parser. */
  override [Symbol.asyncIterator](unused?: never): ReturnType<Transform[typeof Symbol.asyncIterator]>
  override [Symbol.asyncIterator](): AsyncIterableIterator<unknown> {
    // The loop gets the error.
    if (!this.#emitter.loop) this.on('error', ignore)
    return this.#emitter.startLoop()
  }

  /** @internal */
  [COLLECT](): Handover {
    const { driver, bypassed, loop } = this.#emitter
    const hasGivenFields = bypassed || this.readableDidRead || (loop !== undefined && loop.state !== 'unused')
    return { driver, hasGivenFields, takeFields: () => this[Symbol.asyncIterator]() }
  }

  #takersChanged(): void {
    const emitter = this.#emitter
    emitter.takersChanged()
    if (emitter.driver.plan !== undefined) process.nextTick(() => emitter.update())
  }

  /** Headers can be refused before a source comes, but not before somebody can hear it. */
  #refuseSoon(): void {
    const { driver } = this.#emitter
    if (driver.refusesHeaders()) process.nextTick(() => driver.start())
  }

  #follow(stream: NodeStream): void {
    const emitter = this.#emitter
    const { driver } = emitter
    const message = messageOf(stream)
    this.#source.message ??= message
    driver.start()
    // A stream that comes back after `unpipe` has been read by nobody else.
    const loss = stream === this.#lastPiped ? undefined : lossOf(stream, message)
    this.#lastPiped = stream
    if (loss) driver.fail(loss)
    followPipe(stream, this, (cause) => driver.die(aborted(cause)))
    if (emitter.ending === undefined) return
    // The one thing that stops pipe() from letting a refused body flow.
    Object.defineProperty(this, 'writableNeedDrain', { value: true })
    if (this.closed) process.nextTick(() => stream.unpipe?.(this))
  }

  #serve(): void {
    const emitter = this.#emitter
    emitter.deliver()
    const { ending, error } = emitter
    if (ending === undefined || this.destroyed) return
    if (ending === 'stopped' && emitter.loop?.state === 'over') this.destroy()
    else if (ending === 'stopped' || ending === 'died') this.destroy(error as Error)
    else if (!emitter.isDelivered) return
    else if (ending === 'complete') {
      // Node would too, but from a listener that `removeAllListeners` removes.
      if (this.#finish) this.push(null)
      this.#callFinish()
      // Nobody reads, so nobody else would let the readable side end.
      if (emitter.taker === 'listeners' || emitter.taker === 'loop') super.read(0)
    } else if (this.readableLength === 0 || emitter.taker !== 'reader') this.destroy(error as Error)
  }

  #callFinish(error?: Error | null): void {
    const finish = this.#finish
    this.#finish = undefined
    finish?.(error)
  }
}

const keepSpecimens = specimens(() => new FormParser().on('field', ignore).on('stream', ignore))
