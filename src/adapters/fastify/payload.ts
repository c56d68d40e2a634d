// Fastify gives a parser a payload: the request, or the stream that a `preParsing` hook has made of it.
import type { Readable } from 'node:stream'
import { errorCodes, type FastifyRequest } from 'fastify'
import { utf8Length } from '#platform'
import type { Chunk } from '../../core/bytes.js'
import { aborted, bodyDiscarded } from '../../core/errors.js'
import { type DefaultLimits, makePlan, type Planner, type PlanOptions, readHeaders } from '../../http/plan.js'
import { laterSource } from '../../read/fields.js'
import { DerivedBody } from '../../sources/derived-body.js'
import { discardIfLeft } from '../../sources/discard.js'
import { onAnswered } from '../../sources/node-internals.js'
import { messageOf, wasReset } from '../../sources/node-stream.js'
import type { Source } from '../../sources/source.js'
import { toSource } from '../../sources/to-source.js'

export type Payload = Readable & { receivedEncodedLength?: number }

export function payloadSource(request: FastifyRequest, payload: Payload, limit: number): Source {
  return payload === request.raw ? toSource(payload) : new HookBody(request, payload, limit)
}

/** Plans by the request's headers. A hook's stream is decompressed already, and {@link HookBody} checks its length. */
export function payloadPlanner(
  request: FastifyRequest,
  payload: Payload,
  options: PlanOptions,
  defaults: DefaultLimits,
): Planner {
  const message = payload === request.raw ? messageOf(payload) : { headers: {}, bodyless: false, decompressed: true }
  return () => makePlan(readHeaders(options.headers ?? request.headers, message), options, defaults)
}

/**
 * The source for a route that reads its body later, or never. If the body is still unread when the answer has gone, it
 * is discarded here. Node would not do that behind a hook, which it mistakes for a reader.
 */
export function heldSource(request: FastifyRequest, payload: Payload, isRead: () => boolean): Source {
  const { raw } = request
  const source = payloadSource(request, payload, Infinity)
  // A hook that listens for 'data' has set the stream flowing, and we would miss the bytes that came meanwhile.
  if (payload.readableFlowing) {
    payload.pause()
    onAnswered(raw, raw.socket, () => isRead() || payload.resume())
  }
  if (payload === raw) discardIfLeft(raw, raw.socket)
  else onAnswered(raw, raw.socket, () => isRead() || source.release())
  return source
}

/** A hook's stream. At its end, its length is checked against the limit and the Content-Length, as Fastify does. */
class HookBody extends DerivedBody {
  readonly #payload: Payload
  readonly #declared: number
  readonly #limit: number
  #received = 0
  #isReleased = false

  constructor({ raw, headers }: FastifyRequest, payload: Payload, limit: number) {
    super(laterSource(payload), raw)
    this.#payload = payload
    this.#declared = Number(headers['content-length'])
    this.#limit = limit
  }

  override checkUnread(): void {
    if (this.#isReleased) throw wasReset(this.request) ? aborted() : bodyDiscarded()
    this.source.checkUnread?.()
  }

  override release(reason?: unknown): void {
    this.#isReleased = true
    super.release(reason)
  }

  override write(item: unknown): boolean {
    this.#received += typeof item === 'string' ? utf8Length(item) : (item as Chunk).length
    return super.write(item)
  }

  override end(): void {
    const sent = this.#payload.receivedEncodedLength || this.#received
    if (sent > this.#limit) this.receiver?.end(new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE())
    else if (Number.isNaN(this.#declared) || sent === this.#declared) this.receiver?.end()
    else this.receiver?.end(new errorCodes.FST_ERR_CTP_INVALID_CONTENT_LENGTH())
  }
}
