import { Buffer } from 'node:buffer'
import type { Readable } from 'node:stream'
import { errorCodes, type FastifyInstance, type FastifyPluginAsync, type FastifyRequest } from 'fastify'
import { COUNT, checkOptions } from '../check-options.js'
import { bodyTooLarge, FormError } from '../errors.js'
import { RecordBuilder } from '../query/record.js'
import { discardMessage } from '../request/discard.js'
import type { HeadersLike } from '../request/message.js'
import { charsetOf, FORM_TYPE } from '../request/rules.js'
import { collect } from '../streams/collect.js'
import { readFields } from '../streams/fields.js'
import { openNodeStream } from '../streams/node-value.js'
import type { ParserOptions } from '../streams/options.js'
import { sentCharset } from '../tokenizer/charset.js'
import { limitedTo, readBytes } from './read-bytes.js'
import { isSmall, parseSmall, readSmall } from './small-forms.js'

/** The options of @fastify/formbody. */
export interface FormtapOptions {
  /** The largest body in bytes, unless the route has its own limit. Default: the server's `bodyLimit`. */
  bodyLimit?: number | undefined
  /** Turns the body's text into `request.body`. Default: a record of `string | string[]`. */
  parser?: ((text: string) => unknown) | undefined
}

type FormStream = ParserOptions | ((request: FastifyRequest) => ParserOptions | Promise<ParserOptions>)

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Makes `request.body` an async iterable of fields, read with these options. */
    formStream?: FormStream
  }
}

/** The request, or what a `preParsing` hook has made of it. */
type Payload = Readable & { receivedEncodedLength?: number }

type Done = (error: Error | null, body?: unknown) => void

/** A body's prototype, as empty as that of @fastify/formbody. V8 fills an object with none more slowly. */
const BARE: object = Object.create(null)

/** Marks a route that has a limit of its own. Afterwards Fastify shows it no differently from the server's. */
const OWN_LIMIT = Symbol('formtap.ownLimit')

/** Errors after which the rest of the body is being discarded. */
const discarding = new WeakSet<object>()

async function register(fastify: FastifyInstance, { bodyLimit, parser }: FormtapOptions): Promise<void> {
  if (parser !== undefined && typeof parser !== 'function') throw new TypeError('parser must be a function')
  checkOptions({ bodyLimit }, { bodyLimit: COUNT })
  const serverLimit = fastify.initialConfig.bodyLimit as number

  fastify.addHook('onRoute', (route) => {
    if (route.bodyLimit !== undefined) route.config = Object.assign({ [OWN_LIMIT]: true }, route.config)
  })
  fastify.addHook('onError', (_request, reply, error, done) => {
    if (error instanceof FormError) Object.assign(error, { statusCode: error.status })
    // Closing the connection under a client that is still sending would cost it the answer.
    if (discarding.has(error)) reply.removeHeader('connection')
    done()
  })
  fastify.addContentTypeParser(FORM_TYPE, (request: FastifyRequest, payload: Payload, done: Done): void => {
    const { bodyLimit: routeLimit, config } = request.routeOptions
    // onRoute misses routes that were added before the plugin had loaded.
    const limit = routeLimit !== serverLimit || OWN_LIMIT in config ? routeLimit : bodyLimit || serverLimit
    const isRaw = payload === request.raw
    // A hook's stream may fail before it is read, which must not be an uncaught error.
    if (!isRaw) payload.on('error', () => {})
    if (!config.formStream && !parser && isRaw && isSmall(request.raw, limit)) {
      smallBody(request, done)
      return
    }
    const reading = config.formStream
      ? streamBody(request, payload, limit, config.formStream)
      : wholeBody(request, payload, limit, parser)
    reading.then(
      (body) => done(null, body),
      (thrown: Error) => {
        const error = toFastifyError(thrown)
        if (thrown instanceof FormError && isRaw) discarding.add(error)
        done(error)
      },
    )
  })
}

function smallBody({ raw, headers }: FastifyRequest, done: Done): void {
  readSmall(raw, (error, bytes) => {
    const builder = new RecordBuilder(BARE)
    try {
      if (error) throw error
      parseSmall(bytes, sentCharset(charsetOf(headers['content-type'] ?? '') ?? 'utf-8'), true, builder)
    } catch (thrown) {
      return done(thrown as Error)
    }
    done(null, builder.record)
  })
}

async function streamBody(
  request: FastifyRequest,
  payload: Payload,
  limit: number,
  formStream: FormStream,
): Promise<unknown> {
  const options = typeof formStream === 'function' ? await formStream(request) : formStream
  const bodyBytes = options.limits?.bodyBytes ?? limit
  const headers = admit(request, payload, bodyBytes)
  return readFields(payload, { headers, ...options, limits: { ...options.limits, bodyBytes } }, openNodeStream)
}

async function wholeBody(
  request: FastifyRequest,
  payload: Payload,
  limit: number,
  parser: FormtapOptions['parser'],
): Promise<unknown> {
  const headers = admit(request, payload, limit)
  const reading = parser ? readBytes(payload, headers, limit) : collect(payload, { headers, limits: limitedTo(limit) })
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

function toFastifyError(error: Error): Error {
  if (!(error instanceof FormError)) return error
  if (error.code === 'ERR_FORM_BODY_TOO_LARGE') return new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE()
  // A hook's stream may fail with an answer of its own.
  const cause =
    error.code === 'ERR_FORM_ABORTED' ? (error.cause as (Error & { statusCode?: number }) | undefined) : undefined
  return cause?.statusCode ? cause : error
}

/** Parses form bodies into `request.body`, in place of @fastify/formbody, or streams them to routes that ask. */
const formtap: FastifyPluginAsync<FormtapOptions> = Object.assign(register, {
  [Symbol.for('skip-override')]: true,
  [Symbol.for('plugin-meta')]: { name: 'formtap', fastify: '5.x' },
})

export default formtap
