import type { FastifyInstance, FastifyPluginAsync, FastifyReply, FastifyRequest } from 'fastify'
import { FORM_TYPE, MULTIPART_TYPE, readContentType } from '../../http/headers.js'
import { iterateFields, streamingReader } from '../../read/fields.js'
import { openNodeStream } from '../../read/node/value-readable.js'
import type { ParserOptions } from '../../read/options.js'
import { iterableSource } from '../../sources/iterator.js'
import { keepSpecimens } from '../../specimens.js'
import { addAnswerHooks, toFastifyError } from './answers.js'
import { type Done, declaredLength, readBody, refuseType, streamBody } from './bodies.js'
import { routeLimit } from './context.js'
import {
  checkPluginOptions,
  type FormtapOptions,
  type PerRequest,
  type RouteUpload,
  takesOnlyForms,
  type UploadOptions,
} from './options.js'
import type { Payload } from './payload.js'
import { restoreType, routeToFormParser } from './routing.js'
import { receiveBody } from './upload.js'

export type { FormtapOptions }

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Makes `request.body` an async iterable of fields, read with these options. */
    formStream?: PerRequest<ParserOptions>
    /** Receives the body with these options of `receive`, as `request.upload`. */
    upload?: PerRequest<UploadOptions>
  }
  interface FastifyRequest {
    /** On a route with `config.upload`, what `receive` gave. Its `data` is `request.body`. */
    upload: RouteUpload<this['body']>
  }
}

/** Fastify gives a parser the request alone, so a hook leaves the reply on it under this key. */
const REPLY: unique symbol = Symbol('formtap.reply')

type WithReply = FastifyRequest & { [REPLY]?: FastifyReply }

async function register(fastify: FastifyInstance, options: FormtapOptions): Promise<void> {
  checkPluginOptions(options)
  const serverLimit = fastify.initialConfig.bodyLimit as number
  if (!fastify.hasRequestDecorator('upload')) fastify.decorateRequest('upload')
  if (!fastify.hasRequestDecorator(REPLY)) fastify.decorateRequest(REPLY)
  fastify.addHook('preParsing', (request: WithReply, reply, _payload, done) => {
    request[REPLY] = reply
    done(sortRequest(request))
  })
  addAnswerHooks(fastify)
  fastify.addContentTypeParser(FORM_TYPE, (request: WithReply, payload: Payload, done: Done): void => {
    restoreType(request)
    const { bodyLimit, config } = request.routeOptions
    const ownLimit = routeLimit(request, bodyLimit, serverLimit)
    const limit = ownLimit ?? (options.bodyLimit || serverLimit)
    const finish: Done = (error, body) => done(error && toFastifyError(error), body)
    const reading = config.upload
      ? receiveBody(request[REPLY] as FastifyReply, payload, options, ownLimit, config.upload)
      : config.formStream && streamBody(request, payload, options, limit, config.formStream)
    // To Fastify, a falsy error would mean success.
    const fail = (error?: Error): void => finish(error || new Error("The route's options failed without an error"))
    if (reading) reading.then((body) => done(null, body), fail)
    else readBody(request, payload, options, limit, finish)
  })
}

/** Sees to it that every form reaches our parser, and that a route which streams or uploads gets nothing but forms. */
function sortRequest(request: FastifyRequest): Error | null {
  const { headers, method } = request.raw
  const sentType = headers['content-type']
  const isParsed = method !== 'GET' && method !== 'HEAD' && method !== 'TRACE'
  if (sentType === FORM_TYPE && isParsed) return null

  const isOurs = takesOnlyForms(request)
  if (!isParsed) {
    if (request.routeOptions.config.formStream)
      request.body = iterateFields(streamingReader(iterableSource([]), {}, openNodeStream))
  } else if (isOurs || sentType?.includes(',')) {
    const type = sentType && readContentType(sentType).type
    // Over HTTP/2, only the stream can show that a request without a type has no body.
    const seemsEmpty = type === undefined && !headers['transfer-encoding'] && declaredLength(request) === 0
    if (type === FORM_TYPE || (isOurs && (type === MULTIPART_TYPE || seemsEmpty))) routeToFormParser(request, sentType)
    // A JSON array would pass for fields in the handler's loop, with values of any type.
    else if (isOurs) return toFastifyError(refuseType(request))
  }
  return null
}

/** Parses form bodies into `request.body`, in place of @fastify/formbody. A route may stream them, or take uploads. */
const formtap: FastifyPluginAsync<FormtapOptions> = Object.assign(register, {
  [Symbol.for('skip-override')]: true,
  [Symbol.for('plugin-meta')]: { name: 'formtap', fastify: '5.x' },
})

export default formtap

keepSpecimens()
