import { utf8Length } from '#platform'
import { asChunk, type Chunk, sliceChunk } from '../core/bytes.js'
import { aborted, bodyTooLarge } from '../core/errors.js'
import type { FullLimits } from '../core/limits.js'
import type { Receiver, Source } from '../sources/source.js'
import { type Plan, unsupportedType } from './plan.js'

/** Counts a message's bytes as they were sent, and holds them to its headers. */
export class Wire implements Source, Receiver {
  readonly lasting: boolean
  bytes = 0
  limits: FullLimits
  readonly #source: Source
  readonly #plan: Plan
  #receiver!: Receiver

  constructor(source: Source, plan: Plan) {
    this.lasting = source.lasting
    this.limits = plan.limits
    this.#source = source
    this.#plan = plan
  }

  open(receiver: Receiver): void {
    this.#receiver = receiver
    this.#source.open(this)
  }

  resume(): void {
    this.#source.resume()
  }

  release(reason: unknown): void {
    this.#source.release(reason)
  }

  write(item: unknown): boolean {
    const before = this.bytes
    let chunk: Chunk
    try {
      chunk = asChunk(item)
      this.bytes += typeof chunk === 'string' ? utf8Length(chunk) : chunk.length
      if (this.#plan.origin === 'untyped' && this.bytes > 0) throw unsupportedType(undefined)
    } catch (error) {
      this.#receiver.end(error as Error)
      return false
    }
    // Without compression the tokenizer counts the same bytes, and stops at the very one.
    const { bodyBytes } = this.limits
    if (this.bytes <= bodyBytes || this.#plan.codings.length === 0) return this.#receiver.write(chunk)
    this.bytes = bodyBytes
    this.#receiver.write(sliceChunk(chunk, 0, Math.max(0, bodyBytes - before)))
    this.#receiver.end(bodyTooLarge(bodyBytes))
    return false
  }

  end(fault?: Error): void {
    this.#receiver.end(fault ?? (this.bytes < (this.#plan.length ?? 0) ? aborted() : undefined))
  }

  die(cause: unknown): void {
    this.#receiver.die(cause)
  }
}
