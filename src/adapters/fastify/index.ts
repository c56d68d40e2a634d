import { errorCodes, type FastifyInstance, type FastifyPluginAsync, type FastifyRequest } from 'fastify'
import { checkOptions } from '../../core/check-options.js'
import { bodyTooLarge, FormError } from '../../core/errors.js'
import { FORM_TYPE, MULTIPART_TYPE, readContentType } from '../../http/headers.js'
import { Driver } from '../../read/driver.js'
import { laterSource, readFields } from '../../read/fields.js'
import { openNodeStream } from '../../read/node/value-readable.js'
import { PARSER_RULES, type ParserOptions } from '../../read/options.js'
import { discard } from '../../sources/discard.js'
import { iterableSource } from '../../sources/iterator.js'
import { FRAMEWORK_LIMITS } from '../whole-body.js'
import { BodySink, type Done } from './body-sink.js'
import { checkPluginOptions, type FormStream, type FormtapOptions, readingOptions } from './options.js'
import { type Payload, PayloadSource } from './payload.js'
import { restoreType, routeToFormParser } from './routing.js'

export type { FormtapOptions }

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Makes `request.body` an async iterable of fields, read with these options. */
    formStream?: FormStream
  }
}

/** Marks a route that has a limit of its own. Afterwards Fastify shows it no differently from the server's. */
const OWN_LIMIT = Symbol('formtap.ownLimit')

/** Errors after which the rest of the body is being discarded. */
const discarding = new WeakSet<object>()

async function register(fastify: FastifyInstance, options: FormtapOptions): Promise<void> {
  checkPluginOptions(options)
  const serverLimit = fastify.initialConfig.bodyLimit as number
  const byLimit = new Map<number, ParserOptions>()
  const optionsFor = (limit: number): ParserOptions => {
    if (!byLimit.has(limit)) byLimit.set(limit, readingOptions(options, limit))
    return byLimit.get(limit) as ParserOptions
  }

  fastify.addHook('onRoute', (route) => {
    if (route.bodyLimit !== undefined) route.config = Object.assign({ [OWN_LIMIT]: true }, route.config)
  })
  fastify.addHook('preParsing', (request, _reply, payload, done) => done(sortRequest(request, payload)))
  fastify.addHook('onError', (_request, reply, error, done) => {
    // NestJS answers 500 to an error without `expose`.
    if (error instanceof FormError) Object.assign(error, { statusCode: error.status, expose: error.status < 500 })
    // Closing the connection under a client that is still sending would cost it the answer.
    if (discarding.has(error)) reply.removeHeader('connection')
    done()
  })
  fastify.addContentTypeParser(FORM_TYPE, (request: FastifyRequest, payload: Payload, done: Done): void => {
    restoreType(request)
    const { bodyLimit: routeLimit, config } = request.routeOptions
    // onRoute misses routes that were added before the plugin had loaded.
    const limit = routeLimit !== serverLimit || OWN_LIMIT in config ? routeLimit : options.bodyLimit || serverLimit
    const finish: Done = (error, body) => done(error && toFastifyError(error), body)
    if (config.formStream) {
      streamBody(request, payload, config.formStream, options, limit).then((body) => done(null, body), finish)
      return
    }
    const source = new PayloadSource(request, payload, limit)
    const sink = new BodySink(request, options, finish)
    const driver = new Driver(source, sink, optionsFor(limit), FRAMEWORK_LIMITS)
    if (source.isDeclaredTooLarge) driver.fail(bodyTooLarge(limit))
    else driver.start()
  })
}

/** Sees to it that every form reaches our parser, and that a streaming route gets nothing but fields. */
function sortRequest(request: FastifyRequest, payload: Payload): Error | null {
  const { headers, method } = request.raw
  const sentType = headers['content-type']
  const isParsed = method !== 'GET' && method !== 'HEAD' && method !== 'TRACE'
  if (sentType === FORM_TYPE && isParsed) return null

  const streams = request.routeOptions.config.formStream !== undefined
  if (!isParsed || sentType === undefined) {
    if (!streams) return null
    if (isParsed && (headers['transfer-encoding'] || Number(headers['content-length']))) return refuseType(request)
    // Over HTTP/2 only the stream can show that there is no body.
    const source = isParsed ? laterSource(payload) : iterableSource([])
    request.body = readFields(source, { headers: {} }, openNodeStream)
  } else if (streams || sentType.includes(',')) {
    const { type } = readContentType(sentType)
    if (type === FORM_TYPE || (streams && type === MULTIPART_TYPE)) routeToFormParser(request, sentType)
    // A JSON array would pass for fields in the handler's loop, with values of any type.
    else if (streams) return refuseType(request)
  }
  return null
}

async function streamBody(
  request: FastifyRequest,
  payload: Payload,
  formStream: FormStream,
  pluginOptions: FormtapOptions,
  limit: number,
): Promise<unknown> {
  const source = new PayloadSource(request, payload, limit)
  source.keepForHandler()
  const own: ParserOptions = typeof formStream === 'function' ? await formStream(request) : formStream
  checkOptions(own, PARSER_RULES)
  if (!own.multipart && readContentType(request.headers['content-type'] ?? '').type === MULTIPART_TYPE) {
    throw refuseType(request)
  }
  source.limit = own.limits?.bodyBytes ?? limit
  if (!source.isDeclaredTooLarge) return readFields(source, readingOptions(pluginOptions, limit, own), openNodeStream)
  source.release()
  throw bodyTooLarge(source.limit)
}

function refuseType({ raw }: FastifyRequest): Error {
  const error = new errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE()
  discard(raw.unpipe(), raw.socket)
  discarding.add(error)
  return error
}

function toFastifyError(error: Error): Error {
  if (!(error instanceof FormError)) return error
  // A hook's stream may fail with an answer of its own.
  const cause = error.cause as { statusCode?: number } | undefined
  if (cause?.statusCode) return cause as Error
  const answer = error.option === 'limits.bodyBytes' ? new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE() : error
  discarding.add(answer)
  return answer
}

/** Parses form bodies into `request.body`, in place of @fastify/formbody, or streams them to routes that ask. */
const formtap: FastifyPluginAsync<FormtapOptions> = Object.assign(register, {
  [Symbol.for('skip-override')]: true,
  [Symbol.for('plugin-meta')]: { name: 'formtap', fastify: '5.x' },
})

export default formtap
