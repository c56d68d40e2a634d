import type { Readable } from 'node:stream'
import { errorCodes, type FastifyRequest } from 'fastify'
import { utf8Length } from '#platform'
import type { Chunk } from '../../core/bytes.js'
import { aborted, bodyDiscarded, ignore } from '../../core/errors.js'
import { discard, discardIfLeft } from '../../sources/discard.js'
import { onAnswered } from '../../sources/node-internals.js'
import { wasReset } from '../../sources/node-stream.js'
import { watchEnding } from '../../sources/node-watch.js'
import type { Message, Receiver, Source } from '../../sources/source.js'
import { toSource } from '../../sources/to-source.js'

/** The request, or what a `preParsing` hook has made of it. */
export type Payload = Readable & { receivedEncodedLength?: number }

/** A payload, held to the request's length by Fastify's rules, and failing with the request behind it. */
export class PayloadSource implements Source, Receiver {
  readonly message: Message
  readonly lasting = true
  limit: number
  readonly #raw: FastifyRequest['raw']
  readonly #payload: Payload
  readonly #source: Source
  readonly #declared: number
  #receiver: Receiver | undefined
  #received = 0
  #released = false

  constructor({ raw, headers }: FastifyRequest, payload: Payload, limit: number) {
    this.#raw = raw
    this.#payload = payload
    this.#source = toSource(payload)
    this.#declared = Number(headers['content-length'])
    this.limit = limit
    // A hook's stream is decompressed already, and may fail before it is read.
    const encoding = payload === raw ? (headers['content-encoding'] ?? '') : ''
    if (payload !== raw) payload.on('error', ignore)
    // The length is checked here, where a hook's own count is known.
    this.message = {
      bodyless: this.#declared === 0 && payload === raw,
      headers: { 'content-type': headers['content-type'], 'content-encoding': encoding, 'content-length': '' },
    }
  }

  get isDeclaredTooLarge(): boolean {
    return this.#declared > this.limit
  }

  /** For a handler that reads later, or never. Node would discard the body by itself, but takes a hook for a reader. */
  keepForHandler(): void {
    const raw = this.#raw
    // A hook that listens for the bytes has set them flowing.
    if (this.#payload.readableFlowing) {
      this.#payload.pause()
      onAnswered(raw, raw.socket, () => this.#receiver ?? this.#payload.resume())
    }
    if (this.#payload === raw) discardIfLeft(raw, raw.socket)
    else {
      onAnswered(raw, raw.socket, () => {
        if (this.#receiver === undefined) this.release()
      })
    }
  }

  checkUnread(): void {
    if (this.#released) throw wasReset(this.#raw) ? aborted() : bodyDiscarded()
    this.#source.checkUnread?.()
  }

  open(receiver: Receiver): void {
    this.#receiver = receiver
    const raw = this.#raw
    if (this.#payload !== raw) watchEnding(raw, (cause) => this.die(aborted(cause)))
    this.#source.open(this)
  }

  resume(): void {
    this.#source.resume()
  }

  release(reason?: unknown): void {
    const raw = this.#raw
    this.#released = true
    if (this.#payload !== raw) discard(raw.unpipe(), raw.socket)
    this.#source.release(reason)
  }

  write(item: unknown): boolean {
    this.#received += typeof item === 'string' ? utf8Length(item) : (item as Chunk).length
    return this.#receiver?.write(item) === true
  }

  end(): void {
    const sent = this.#payload.receivedEncodedLength || this.#received
    if (sent > this.limit) this.#receiver?.end(new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE())
    else if (Number.isNaN(this.#declared) || sent === this.#declared) this.#receiver?.end()
    else this.#receiver?.end(new errorCodes.FST_ERR_CTP_INVALID_CONTENT_LENGTH())
  }

  die(cause: unknown): void {
    this.#receiver?.die(cause)
  }
}
