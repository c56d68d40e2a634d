// The three ways in which a Fastify request gets its `body`.
import { Buffer } from 'node:buffer'
import type { Readable } from 'node:stream'
import { errorCodes, type FastifyRequest } from 'fastify'
import { ByteBuffer } from '../../core/bytes.js'
import { sentCharset } from '../../core/charset.js'
import { bodyTooLarge } from '../../core/errors.js'
import { RecordBuilder } from '../../query/record.js'
import { discardMessage } from '../../request/discard.js'
import type { HeadersLike } from '../../request/message.js'
import { charsetOf } from '../../request/rules.js'
import { collect } from '../../streams/collect.js'
import { readFields } from '../../streams/fields.js'
import { openNodeStream } from '../../streams/node-value.js'
import type { ParserOptions } from '../../streams/options.js'
import { limitedTo, readBytes } from '../read-bytes.js'
import { parseSmall, readSmall } from '../small-forms.js'

export type FormStream = ParserOptions | ((request: FastifyRequest) => ParserOptions | Promise<ParserOptions>)

/** The request, or what a `preParsing` hook has made of it. */
export type Payload = Readable & { receivedEncodedLength?: number }

type TextDefaults = { charset: string; strictText: boolean }
export type Done = (error: Error | null, body?: unknown) => void

/** A body's prototype, as empty as that of @fastify/formbody. V8 fills an object with none more slowly. */
const BARE: object = Object.create(null)

export function smallBody({ raw, headers }: FastifyRequest, text: TextDefaults, done: Done): void {
  readSmall(raw, (error, bytes) => {
    const builder = new RecordBuilder(BARE)
    try {
      if (error) throw error
      parseSmall(bytes, sentCharset(charsetOf(headers['content-type'] ?? '') ?? text.charset), text.strictText, builder)
    } catch (thrown) {
      return done(thrown as Error)
    }
    done(null, builder.record)
  })
}

export async function streamBody(
  request: FastifyRequest,
  payload: Payload,
  limit: number,
  text: TextDefaults,
  formStream: FormStream,
): Promise<unknown> {
  const options = typeof formStream === 'function' ? await formStream(request) : formStream
  const bodyBytes = options.limits?.bodyBytes ?? limit
  const headers = admit(request, payload, bodyBytes)
  return readFields(payload, { headers, ...text, ...options, limits: { ...options.limits, bodyBytes } }, openNodeStream)
}

export async function wholeBody(
  request: FastifyRequest,
  payload: Payload,
  limit: number,
  text: TextDefaults,
  parser: ((text: string) => unknown) | undefined,
  rawBody: boolean,
): Promise<unknown> {
  const headers = admit(request, payload, limit)
  const kept = rawBody ? new ByteBuffer() : undefined
  const onBytes = kept && ((chunk: Uint8Array): void => kept.append(chunk))
  const reading = parser
    ? readBytes(payload, headers, limit)
    : collect(payload, { headers, ...text, limits: limitedTo(limit), onBytes })
  let received = 0
  payload.on('data', (chunk: Buffer | string) => {
    received += Buffer.byteLength(chunk)
  })
  const body = await reading
  const sent = payload.receivedEncodedLength || received
  if (sent > limit) throw new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE()
  if (sent !== Number(request.headers['content-length'] ?? sent)) {
    throw new errorCodes.FST_ERR_CTP_INVALID_CONTENT_LENGTH()
  }
  if (kept) Object.assign(request, { rawBody: Buffer.isBuffer(body) ? body : Buffer.from(kept.view()) })
  return Buffer.isBuffer(body) ? parser?.(body.toString()) : Object.setPrototypeOf(body.toObject(), BARE)
}

/** Refuses a body that is declared too large. Gives the headers that still describe the payload. */
function admit({ headers, raw }: FastifyRequest, payload: Payload, limit: number): HeadersLike {
  if (Number(headers['content-length']) > limit) {
    if (payload === raw) discardMessage(raw)
    throw bodyTooLarge(limit)
  }
  // A hook's stream is decompressed already, and has a length of its own.
  return {
    'content-type': headers['content-type'],
    'content-encoding': payload === raw ? headers['content-encoding'] : undefined,
  }
}
