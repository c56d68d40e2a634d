import { asBytes, asChunk, type Chunk, NO_BYTES, sliceChunk } from '../core/bytes.js'
import { bodyTooLarge, brokenOff, FormError, ignore, leavesBodyAlone } from '../core/errors.js'
import type { FullLimits, Limits } from '../core/limits.js'
import { Cost, Pacer } from '../core/pacer.js'
import { Queue } from '../core/queue.js'
import { specimens } from '../core/specimen.js'
import { Settings } from '../format/settings.js'
import type { FormatTokenizer } from '../format/tokenizer.js'
import { Inflater } from '../http/inflater.js'
import { type DefaultLimits, makePlan, type Plan } from '../http/plan.js'
import { Wire } from '../http/wire.js'
import { iterableSource } from '../sources/iterator.js'
import { NodeStreamSource } from '../sources/node-stream.js'
import type { Message, Receiver, Source } from '../sources/source.js'
import { WebStreamSource } from '../sources/web-stream.js'
import { sentCharset } from '../text/charset.js'
import { STREAMING } from './default-limits.js'
import { createTokenizer } from './formats.js'
import type { Lookahead } from './lookahead.js'
import type { ParserOptions } from './options.js'
import { SignalWatch } from './signal-watch.js'
import type { Ending, Sink } from './sink.js'
import { nextSlice } from './slice.js'

/** Stands in the queue of chunks where the source ended. */
const END = Symbol('end')

const enum State {
  Unstarted,
  /** Waiting for the source. */
  Open,
  Parsing,
  /** Waiting for the sink. */
  Held,
  /** Waiting for the event loop to turn. */
  Resting,
  Over,
}

/**
 * Joins a source to a sink, for every reader: makes the plan, and passes the body through a tokenizer a slice at a
 * time, no faster than the sink takes it. It makes no promise, so bytes that are there are parsed at once. Nothing
 * here throws: every error goes to the sink.
 */
export class Driver implements Receiver {
  readonly pacer: Pacer = new Pacer()
  plan: Plan | undefined
  tokenizer: FormatTokenizer | undefined
  readonly #sink: Sink
  readonly #pending = new Queue<unknown>()
  /** The source, behind whatever counts and decompresses its bytes. */
  #source: Source
  #message: Message | undefined
  #earlyPlan: Plan | undefined
  #wire: Wire | undefined
  #options: ParserOptions
  #defaults: DefaultLimits
  #lookahead: Lookahead | undefined
  #state = State.Unstarted
  #ending: Ending | undefined
  #error: unknown
  #signals: SignalWatch | undefined

  /** The options have been checked. */
  constructor(source: Source, sink: Sink, options: ParserOptions, defaults: DefaultLimits) {
    this.#source = source
    this.#sink = sink
    this.#options = options
    this.#defaults = defaults
    keepSpecimens()
  }

  get options(): ParserOptions {
    return this.#options
  }

  /** Whether reading has yet to begin, and the `headers` option is refused without a source to say more. */
  refusesHeaders(): boolean {
    if (this.plan !== undefined) return false
    try {
      this.#earlyPlan ??= makePlan(this.#options, undefined, this.#defaults)
      return false
    } catch {
      return true
    }
  }

  /** Applies the request rules and starts reading. Acts once. */
  start(): void {
    if (this.#state !== State.Unstarted) return
    this.watch(this.#options.signal)
    if (this.#state !== State.Unstarted) return
    try {
      this.#prepare()
      this.#state = State.Open
      this.#source.open(this)
    } catch (error) {
      this.fail(error)
    }
    if (this.#state === State.Open) this.#source.resume()
  }

  write(item: unknown): boolean {
    if (this.#state === State.Over) return false
    this.#pending.push(item)
    return this.#state === State.Open && this.#advance()
  }

  end(fault?: Error): void {
    if (this.#state === State.Over) return
    this.#error ??= fault
    this.write(END)
  }

  die(cause: unknown): void {
    if (this.#ending === 'faulty') this.#settle('died', this.#error)
    if (this.#ending !== undefined) return
    const isHttp = this.plan !== undefined && this.plan.origin !== 'bare'
    this.#settle('died', isHttp && !(cause instanceof FormError) ? brokenOff(cause) : cause)
  }

  /** The sink wants more. */
  resume(): void {
    this.#resumeFrom(State.Held)
  }

  /** Refuses the body. */
  fail(error: unknown): void {
    if (this.#ending === undefined) this.#settle('faulty', error)
  }

  /** Stops for the caller, even if the body has been read. */
  stop(reason: unknown): void {
    if (this.#ending !== 'stopped') this.#settle('stopped', reason)
  }

  /** Heeds a signal until `unwatch`, which is for the sink to call when it has delivered everything. */
  watch(signal: AbortSignal | undefined): void {
    if (signal === undefined) return
    this.#signals ??= new SignalWatch((reason) => this.stop(reason))
    this.#signals.add(signal)
  }

  unwatch(): void {
    this.#signals?.close()
  }

  /** Changes the limits. Gives them if parsing has begun, since the fields so far were not held to them. */
  relimit(limits: Limits, defaults: DefaultLimits): FullLimits | undefined {
    this.#options = { ...this.#options, limits }
    this.#defaults = defaults
    this.#earlyPlan = undefined
    if (this.plan === undefined) return undefined
    const full = makePlan(this.#options, this.#message, defaults).limits
    const offset = this.tokenizer?.offset ?? 0
    if (Math.max(offset, this.#wire?.bytes ?? 0) > full.bodyBytes) throw bodyTooLarge(full.bodyBytes)
    this.tokenizer?.limit(full)
    if (this.#wire) this.#wire.limits = full
    return offset > 0 ? full : undefined
  }

  #prepare(): void {
    const source = this.#source
    this.#message = source.message
    const plan =
      (source.message ? undefined : this.#earlyPlan) ?? makePlan(this.#options, source.message, this.#defaults)
    source.checkUnread?.()
    this.plan = plan
    if (plan.origin !== 'bare') {
      const wire = new Wire(source, plan)
      this.#wire = wire
      this.#source = wire
      for (const coding of plan.codings) this.#source = new Inflater(this.#source, coding, wire)
    }
    this.#lookahead = this.#sink.lookahead?.(plan)
    if (this.#lookahead === undefined) this.#startTokenizer(plan.charset)
  }

  #startTokenizer(label: string | undefined): void {
    const plan = this.plan as Plan
    const charset = label === undefined ? undefined : sentCharset(label)
    const settings = new Settings(this.#options, plan.limits, plan.origin !== 'bare', charset)
    this.tokenizer = createTokenizer(this.#sink, settings, plan, this.#source.lasting)
  }

  #resumeFrom(state: State): void {
    if (this.#state === state && this.#advance()) this.#source.resume()
  }

  /** Parses what is pending for as long as it may, and says whether the source is to give more. */
  #advance(): boolean {
    this.#state = State.Parsing
    let next: State
    try {
      next = this.#parsePending()
    } catch (error) {
      this.fail(error)
      return false
    }
    // The sink runs users' code, which may have stopped everything.
    if (this.#ending !== undefined) return false
    if (next === State.Over) this.#settle('complete', undefined)
    else this.#state = next
    return next === State.Open
  }

  #parsePending(): State {
    while (this.#ending === undefined) {
      if (this.#sink.wantsMore?.() === false) return State.Held
      if (this.pacer.isDue) {
        this.pacer.rest().then(() => this.#resumeFrom(State.Resting))
        return State.Resting
      }
      if (this.#pending.isEmpty) return State.Open
      const item = this.#pending.shift()
      if (item !== END) this.#take(item)
      else if (this.#error !== undefined) throw this.#error
      else if (this.#lookahead) this.#look(this.#lookahead, NO_BYTES, true)
      else {
        this.tokenizer?.end()
        break
      }
    }
    return State.Over
  }

  #take(item: unknown): void {
    this.pacer.spend(Cost.Chunk)
    if (this.#sink.item && typeof item !== 'string' && !asBytes(item)) {
      this.#sink.item(item)
      return
    }
    const chunk = asChunk(item)
    const slice = nextSlice(chunk, Boolean(this.#options.stream) && this.plan?.boundary === undefined)
    if (slice.length < chunk.length) this.#pending.unshift(sliceChunk(chunk, slice.length, chunk.length))
    if (this.#lookahead) this.#look(this.#lookahead, slice, false)
    else this.#tokenize(this.tokenizer as FormatTokenizer, slice)
  }

  #tokenize(tokenizer: FormatTokenizer, slice: Chunk): void {
    const { work } = tokenizer
    if (tokenizer.offset === 0) this.#sink.firstSlice?.(slice)
    tokenizer.write(slice)
    this.pacer.spend(tokenizer.work - work)
  }

  #look(lookahead: Lookahead, slice: Chunk, last: boolean): void {
    // It may scan more than once, and does not count its fields.
    this.pacer.spend(8 * slice.length)
    const seen = lookahead(slice, last)
    if (seen === undefined) return
    this.#lookahead = undefined
    this.#startTokenizer(seen.charset ?? this.plan?.charset)
    if (last) this.#pending.unshift(END)
    for (const chunk of seen.chunks.reverse()) this.#pending.unshift(chunk)
  }

  #settle(ending: Ending, error: unknown): void {
    const before = this.#state
    this.#state = State.Over
    this.#ending = ending
    this.#error = error
    this.#pending.clear()
    if (before === State.Unstarted && leavesBodyAlone(error)) this.#source.leave?.(error)
    else if (before !== State.Over && ending !== 'complete') this.#source.release(error)
    this.#sink.settle(ending, error)
  }
}

const keepSpecimens = specimens(() => {
  const source = iterableSource([])
  const wire = new Wire(source, makePlan({}, undefined, STREAMING))
  return [
    new Driver(wire, { settle: ignore }, {}, STREAMING),
    new NodeStreamSource({} as never),
    new WebStreamSource({} as never, false),
  ]
})
