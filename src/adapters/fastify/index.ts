import { errorCodes, type FastifyInstance, type FastifyPluginAsync, type FastifyRequest } from 'fastify'
import { BOOLEAN, COUNT, checkOptions } from '../../core/check-options.js'
import { FormError } from '../../core/errors.js'
import { TEXT_RULES } from '../../core/options.js'
import { fields } from '../../index.js'
import { FORM_TYPE } from '../../request/rules.js'
import { FieldReader } from '../../streams/field-reader.js'
import { isSmall } from '../small-forms.js'
import { type Done, type FormStream, type Payload, smallBody, streamBody, wholeBody } from './body.js'

/** The options of @fastify/formbody, and three more. */
export interface FormtapOptions {
  /** The largest body in bytes, unless the route has its own limit. Default: the server's `bodyLimit`. */
  bodyLimit?: number | undefined
  /** Turns the body's text into `request.body`. Default: a record of `string | string[]`. */
  parser?: ((text: string) => unknown) | undefined
  /** The charset of a request that names none. Default: `'utf-8'`. */
  charset?: string | undefined
  /** `false` reads bytes that are not text as U+FFFD, instead of answering 400. Default: `true`. */
  strictText?: boolean | undefined
  /** Keeps the body, decompressed but not decoded, as `request.rawBody`, unless it is streamed. Default: `false`. */
  rawBody?: boolean | undefined
}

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
  const { bodyLimit, parser, charset = 'utf-8', strictText = true, rawBody = false } = options
  const text = { charset, strictText }
  if (parser !== undefined && typeof parser !== 'function') throw new TypeError('parser must be a function')
  checkOptions({ bodyLimit, rawBody, ...text }, { bodyLimit: COUNT, rawBody: BOOLEAN, ...TEXT_RULES })
  const serverLimit = fastify.initialConfig.bodyLimit as number

  fastify.addHook('onRoute', (route) => {
    if (route.bodyLimit !== undefined) route.config = Object.assign({ [OWN_LIMIT]: true }, route.config)
  })
  fastify.addHook('preValidation', (request, _reply, done) => {
    if (!request.routeOptions.config.formStream || request.body instanceof FieldReader) return done()
    // A JSON array would pass for fields in the handler's loop, with values of any type.
    if (request.body !== undefined) return done(new errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE())
    request.body = fields([])
    done()
  })
  fastify.addHook('onError', (_request, reply, error, done) => {
    // NestJS answers 500 to an error without `expose`.
    if (error instanceof FormError) Object.assign(error, { statusCode: error.status, expose: error.status < 500 })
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
    if (!config.formStream && !parser && !rawBody && isRaw && isSmall(request.raw, limit)) {
      smallBody(request, text, done)
      return
    }
    const reading = config.formStream
      ? streamBody(request, payload, limit, text, config.formStream)
      : wholeBody(request, payload, limit, text, parser, rawBody)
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
