import { BYTES_PER_TURN, nextTurn } from '#platform'
import { asChunk, type Chunk, NO_BYTES, SLICE_BYTES, sliceChunk, utf8Encoder } from '../core/bytes.js'
import { sentCharset } from '../core/charset.js'
import { aborted, bodyTooLarge, FormError } from '../core/errors.js'
import { type Limits, Settings, withLimits } from '../core/options.js'
import { Inflater } from '../request/inflater.js'
import {
  bodyConsumed,
  checkUnread,
  type HeadersLike,
  isFetchMessage,
  isNodeMessage,
  isResponse,
  lacksBody,
} from '../request/message.js'
import { defaultLimits, type Framing, readFraming, unsupportedType } from '../request/rules.js'
import { CharsetSearch } from '../urlencoded/charset-field.js'
import type { Handlers } from '../urlencoded/machine.js'
import { Tokenizer } from '../urlencoded/tokenizer.js'
import { COLLECT_RULES, type CollectOptions, PARSER_RULES, type ParserOptions } from './options.js'

/** Where an intake sends what it finds. */
export interface Outlet {
  readonly handlers: Handlers
  /** Called after each slice. A promise holds back the next one, and must settle once the outlet has failed. */
  pace(): Promise<void> | undefined
  finish(): void
  /** The body is at fault. The fields before the fault are still wanted. */
  fail(error: unknown): void
  /** The caller has stopped, and wants nothing more. May follow `finish` or `fail`. */
  abort(reason: unknown): void
}

/** What a chunk costs, counted as bytes, so that a flood of tiny ones lets the event loop turn too. */
const CHUNK_COST = 128

type Wait = Promise<void> | undefined

/**
 * A body's way from chunks to fields, shared by every streaming reader: the request rules, decompression,
 * slicing and pacing. `write` and `end` return a promise only when the caller has to wait, and never fail:
 * errors go to the outlet.
 */
export class Intake {
  /** Whether the outlet has been finished or failed. */
  closed = false
  /** Called once if the body fails, to let go of its source. */
  onFailure: ((error: unknown) => void) | undefined
  readonly #outlet: Outlet
  readonly #options: ParserOptions & CollectOptions
  readonly #settings: Settings
  readonly #tokenizer: Tokenizer
  readonly #unwatch: (() => void)[] = []
  #started = false
  #collecting: boolean
  /** The limits that `collect` was given along with a parser. */
  #collectLimits: Limits | undefined
  #framing: Framing | undefined
  #inflater: Inflater | undefined
  #search: CharsetSearch | undefined
  #received = 0
  #sinceTurn = 0

  constructor(outlet: Outlet, options: ParserOptions & CollectOptions, collecting: boolean) {
    this.#outlet = outlet
    this.#options = options
    this.#collecting = collecting
    this.#settings = new Settings(
      options,
      collecting ? COLLECT_RULES : PARSER_RULES,
      defaultLimits(collecting, undefined),
    )
    this.#tokenizer = new Tokenizer(outlet.handlers, this.#settings)
  }

  /** Applies the request rules, if there are headers. Comes before the first chunk, and acts once. */
  start(source?: unknown): void {
    if (this.#started || this.closed) return
    this.#started = true
    const { headers, charsetField } = this.#options
    try {
      const own = isNodeMessage(source) || isFetchMessage(source) ? source.headers : undefined
      if (headers ?? own) this.#applyRules((headers ?? own) as HeadersLike, source)
      checkUnread(source)
      if (charsetField !== undefined) this.#search = new CharsetSearch(charsetField, this.#settings)
      else this.#chooseCharset(undefined)
    } catch (error) {
      this.fail(error)
    }
  }

  /** Heeds a signal until `unwatchSignals`, which the reader calls when it has delivered everything. */
  watchSignal(signal: AbortSignal | undefined = this.#options.signal): void {
    if (!signal) return
    const abort = (): void => this.abort(signal.reason)
    signal.addEventListener('abort', abort)
    this.#unwatch.push(() => signal.removeEventListener('abort', abort))
    if (signal.aborted) abort()
  }

  unwatchSignals(): void {
    for (const unwatch of this.#unwatch) unwatch()
  }

  /** Turns a streaming parser's defaults into those for collecting. */
  startCollecting({ limits, signal }: CollectOptions, missedFields: boolean): void {
    if (this.#settings.stream) throw new TypeError('The option "stream" cannot be used for a QueryMap')
    if (missedFields) throw bodyConsumed()
    this.#collecting = true
    this.#collectLimits = limits
    this.#applyLimits()
    if (signal) this.watchSignal(signal)
  }

  write(value: unknown): Wait {
    if (this.closed) return undefined
    try {
      const chunk = asChunk(value)
      if (this.#framing?.untyped && chunk.length > 0) throw unsupportedType(undefined)
      const counted = typeof chunk === 'string' && this.#framing ? utf8Encoder.encode(chunk) : chunk
      this.#received += counted.length
      if (!this.#inflater) return this.#parse(chunk)
      if (this.#received > this.#settings.bodyBytes) throw bodyTooLarge(this.#settings.bodyBytes)
      return this.#inflater.write(counted as Uint8Array)
    } catch (error) {
      return void this.fail(error)
    }
  }

  end(): Wait {
    if (this.#received < (this.#framing?.length ?? 0)) this.fail(aborted())
    if (this.closed) return undefined
    if (!this.#inflater || this.#received === 0) return this.#finish()
    return this.#inflater.end().then(() => this.#finish())
  }

  fail(error: unknown): void {
    if (this.#stop(error)) this.#outlet.fail(error)
  }

  abort(reason: unknown): void {
    this.#stop(reason)
    this.#outlet.abort(reason)
  }

  /** Over HTTP, whatever breaks the source means that the sender has gone. */
  sourceFailed(error: unknown): void {
    this.fail(this.#framing && !(error instanceof FormError) ? aborted(error) : error)
  }

  #applyRules(headers: HeadersLike, source: unknown): void {
    const framing = readFraming(headers, lacksBody(source), isResponse(source))
    this.#framing = framing
    this.#settings.strictText = this.#options.strictText ?? true
    this.#applyLimits()
    if (framing.coding && !this.closed) {
      this.#inflater = new Inflater(
        framing.coding,
        (bytes) => this.#parse(bytes),
        (error) => this.fail(error),
      )
    }
  }

  #chooseCharset(named: string | undefined): void {
    const label = named ?? this.#framing?.charset
    if (label !== undefined) this.#settings.charset = sentCharset(label)
  }

  #applyLimits(): void {
    const settings = this.#settings
    settings.defaultTo(withLimits(defaultLimits(this.#collecting, this.#framing), this.#collectLimits))
    if ((this.#framing?.length ?? 0) > settings.bodyBytes) this.fail(bodyTooLarge(settings.bodyBytes))
  }

  #parse(chunk: Chunk): Wait {
    return chunk.length <= SLICE_BYTES ? this.#parseSlice(chunk) : this.#parseSlices(chunk)
  }

  async #parseSlices(chunk: Chunk): Promise<void> {
    for (let at = 0; at < chunk.length && !this.closed; at += SLICE_BYTES) {
      const wait = this.#parseSlice(sliceChunk(chunk, at, at + SLICE_BYTES))
      if (wait) await wait
    }
  }

  #parseSlice(slice: Chunk): Wait {
    if (this.closed) return undefined
    let wait: Wait
    try {
      if (!this.#search) this.#tokenizer.write(slice)
      else if (this.#search.write(slice, false)) return this.#replay(this.#search)
      wait = this.#outlet.pace()
    } catch (error) {
      return void this.fail(error)
    }
    this.#sinceTurn += slice.length + CHUNK_COST
    if (this.#sinceTurn < BYTES_PER_TURN) return wait
    this.#sinceTurn = 0
    return wait ? wait.then(nextTurn) : nextTurn()
  }

  /** Parses what was held back while the charset was unknown. */
  async #replay(search: CharsetSearch): Promise<void> {
    this.#search = undefined
    try {
      this.#chooseCharset(search.label)
    } catch (error) {
      this.fail(error)
    }
    for (const chunk of search.takeChunks()) await this.#parse(chunk)
  }

  #finish(): Wait {
    if (this.closed) return undefined
    try {
      if (this.#search?.write(NO_BYTES, true)) return this.#replay(this.#search).then(() => this.#finish())
      this.#tokenizer.end()
    } catch (error) {
      return void this.fail(error)
    }
    if (this.closed) return undefined
    this.#close()
    this.#outlet.finish()
    return undefined
  }

  /** Closes early, and says whether it was open. */
  #stop(error: unknown): boolean {
    if (this.closed) return false
    this.#close()
    this.onFailure?.(error)
    return true
  }

  #close(): void {
    this.closed = true
    this.#inflater?.destroy()
  }
}
