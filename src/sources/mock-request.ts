import { asBytes } from '../core/bytes.js'
import { isObject } from '../core/check-options.js'
import { header } from './headers.js'
import { iterableSource } from './iterator.js'
import { isFromSocket, isIncomingMessage } from './node-internals.js'
import { http2StreamOf, messageOf, type NodeStream } from './node-stream.js'
import { refuseAsRead, type Source } from './source.js'

type StandIn = NodeStream & { readonly body?: unknown; readonly readableLength?: number }

/** Tests and serverless wrappers make requests whose `body` is set beforehand, and whose events may never come. */
export function standInSource(request: StandIn): Source | undefined {
  const { headers, body } = request
  if (headers === undefined || !isStandIn(request)) return undefined
  const isSet = typeof body === 'string' || asBytes(body) !== undefined
  const isParsed = hasParsedBody(request)
  const isSilent = request.read === undefined && header(headers, 'content-type') === undefined
  if (!isSet && !isParsed && !isSilent) return undefined

  const source = iterableSource(isSet ? [body] : [])
  // Whoever sets a body seldom sets its length.
  source.message = { headers, bodyless: !isSet && messageOf(request)?.bodyless === true }
  if (isParsed) source.checkUnread = refuseAsRead
  return source
}

/** Whether a stand-in has been given an object in place of the bytes that it would have been parsed from. */
export function hasParsedBody(request: StandIn): boolean {
  const { body } = request
  if (!isObject(body) || asBytes(body) || !isStandIn(request) || Object.keys(body).length === 0) return false
  return request.read === undefined || (isIncomingMessage(request) && request.readableLength === 0)
}

function isStandIn(request: NodeStream): boolean {
  return !isFromSocket(request) && http2StreamOf(request) === undefined && request.readableDidRead !== true
}
