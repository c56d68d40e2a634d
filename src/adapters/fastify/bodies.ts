// Reads `request.body` as a whole form or, on a route with `config.formStream`, as fields that arrive one by one.
import { errorCodes, type FastifyRequest } from 'fastify'
import { checkOptions } from '../../core/check-options.js'
import { bodyTooLarge } from '../../core/errors.js'
import { MULTIPART_TYPE, readContentType } from '../../http/headers.js'
import { RecordBuilder } from '../../query/record.js'
import { STREAMING } from '../../read/default-limits.js'
import { Driver } from '../../read/driver.js'
import { iterateFields } from '../../read/fields.js'
import { openNodeStream } from '../../read/node/value-readable.js'
import { PARSER_RULES, type ParserOptions } from '../../read/options.js'
import { Preview } from '../../read/preview.js'
import { Reader } from '../../read/reader.js'
import { discard } from '../../sources/discard.js'
import { FRAMEWORK_LIMITS, toBuffer } from '../whole-body.js'
import { type FormtapOptions, type PerRequest, readingOptions } from './options.js'
import { heldSource, type Payload, payloadPlanner, payloadSource } from './payload.js'

export type Done = (error: Error | null, body?: unknown) => void

/** An empty prototype for bodies, as in @fastify/formbody. V8 is slower to fill an object that has no prototype. */
const BARE: object = Object.create(null)

/** Makes a record, or whatever the `parser` option makes of the text. */
export function readBody(
  request: FastifyRequest,
  payload: Payload,
  plugin: FormtapOptions,
  limit: number,
  done: Done,
): void {
  const { parser, rawBody } = plugin
  const options = readingOptions(plugin, limit)
  const builder = new RecordBuilder(BARE)
  const source = payloadSource(request, payload, limit)
  let body: unknown = builder.record
  const driver = new Driver(source, payloadPlanner(request, payload, options, FRAMEWORK_LIMITS), options, {
    handlers: builder,
    preview(plan): Preview | undefined {
      if (!parser && !rawBody) return undefined
      return new Preview(plan, {}, [], (chunks) => {
        const bytes = toBuffer(chunks)
        if (rawBody) Object.assign(request, { rawBody: bytes })
        if (parser) body = parser(bytes.toString())
        return { chunks: parser ? [] : chunks, charset: undefined }
      })
    },
    settle: (ending, error) => (ending === 'complete' ? done(null, body) : done(error as Error)),
  })
  if (declaredLength(request) > limit) driver.fail(bodyTooLarge(limit))
  else driver.start()
}

export async function streamBody(
  request: FastifyRequest,
  payload: Payload,
  plugin: FormtapOptions,
  routeLimit: number,
  formStream: PerRequest<ParserOptions>,
): Promise<unknown> {
  let reader: Reader<unknown> | undefined
  const source = heldSource(request, payload, () => reader?.plan !== undefined)
  const own = typeof formStream === 'function' ? await formStream(request) : formStream
  checkOptions(own, PARSER_RULES)
  const isMultipart = readContentType(request.headers['content-type'] ?? '').type === MULTIPART_TYPE
  if (isMultipart && !own.multipart) throw refuseType(request)
  const limit = own.limits?.bodyBytes ?? routeLimit
  if (declaredLength(request) > limit) {
    source.release()
    await source.draining?.done
    throw bodyTooLarge(limit)
  }
  const options = readingOptions(plugin, limit, own)
  reader = new Reader(source, payloadPlanner(request, payload, options, STREAMING), options, openNodeStream)
  return iterateFields(reader)
}

export function refuseType({ raw }: FastifyRequest): Error {
  discard(raw.unpipe(), raw.socket)
  return new errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE()
}

export function declaredLength({ headers }: FastifyRequest): number {
  return Number(headers['content-length'] ?? 0)
}
