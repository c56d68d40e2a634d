// Routes with `config.upload`: receiving their files, and removing those if the request fails.
import type { FastifyReply, FastifyRequest } from 'fastify'
import { isObject } from '../../core/check-options.js'
import { ignore } from '../../core/errors.js'
import { nest } from '../../nest/nest.js'
import { NODE } from '../../receive/node.js'
import { nestOptionsOf } from '../../receive/options.js'
import { receiveFrom } from '../../receive/receive.js'
import { awaitsHandler, watchHandler } from './context.js'
import { type FormtapOptions, type PerRequest, readingOptions, type UploadOptions } from './options.js'
import { heldSource, type Payload, payloadPlanner } from './payload.js'

/** A request can fail while its files are still arriving, as when its `handlerTimeout` runs out. */
const receptions = new WeakMap<FastifyRequest, Promise<unknown>>()

/** Sets `request.upload`, and gives what is to be `request.body`. `limit` is the route's own, if it has one. */
export function receiveBody(
  { request, raw }: FastifyReply,
  payload: Payload,
  plugin: FormtapOptions,
  limit: number | undefined,
  config: PerRequest<UploadOptions>,
): Promise<unknown> {
  let isRead = false
  const source = heldSource(request, payload, () => isRead)

  async function receive(): Promise<unknown> {
    const own = typeof config === 'function' ? await config(request) : config
    if (!isObject(own)) throw new TypeError('config.upload must be an object of options, or a function that gives one')
    // Without a schema, the options of `nest` are for `request.body`, and `receive` would refuse them.
    const options = readingOptions(plugin, limit, own.schema ? own : { ...own, ...nestOptionsOf({}) })
    isRead = true
    request.upload = (await receiveFrom(
      () => source,
      options,
      NODE,
      payloadPlanner.bind(undefined, request, payload),
    )) as never
    return own.schema ? request.upload.data : nest(request.upload.form, nestOptionsOf(own))
  }

  watchHandler(request)
  // The status is not always known in `onSend`: a handler may return a `Response`, or take over the reply.
  raw.once('close', () => {
    // A redirect that a hook has only prepared refuses nothing, since the handler may still run.
    const isDecided = raw.headersSent || raw.statusCode >= 400
    if (isDecided && isRefusal(request, raw.statusCode)) removeFiles(request)
  })
  const reception = receive()
  receptions.set(request, reception)
  return reception
}

/** A handler redirects when it has done its work, but a hook does so to turn a caller away, as to a login page. */
export function isRefusal(request: FastifyRequest, status: number): boolean {
  return status >= 400 || (status >= 300 && awaitsHandler(request))
}

/**
 * Removes the request's files, unless they were kept. The answer must not wait for this: after an async hook that has
 * called `reply.send`, Fastify runs the handler unless the answer is already out.
 */
export function removeFiles(request: FastifyRequest): void {
  receptions
    .get(request)
    ?.catch(ignore)
    .then(() => request.upload?.[Symbol.asyncDispose]())
    .catch((error: unknown) => request.log.error({ err: error }, 'An uploaded file could not be removed'))
}
