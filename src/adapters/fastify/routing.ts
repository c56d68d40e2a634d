// Fastify chooses a parser by the Content-Type alone, for all routes. A parser of ours for multipart would take those
// requests from other routes' parsers too. So a request is sent to ours under the form's type, and given its own back.
import type { FastifyRequest } from 'fastify'
import { symbolNamed } from '../../core/symbols.js'
import { FORM_TYPE } from '../../http/headers.js'

const sentTypes = new WeakMap<FastifyRequest, string | undefined>()

export function routeToFormParser(request: FastifyRequest, sentType: string | undefined): void {
  sentTypes.set(request, sentType)
  setType(request, FORM_TYPE)
  // Once asked for the type, a recent Fastify goes by what it has kept, and later hooks can have the true header.
  if (sentType && request.mediaType !== undefined && keptTypeKey(request))
    request.raw.headers['content-type'] = sentType
}

export function restoreType(request: FastifyRequest): void {
  if (sentTypes.has(request)) setType(request, sentTypes.get(request))
}

function setType(request: FastifyRequest, type: string | undefined): void {
  request.raw.headers['content-type'] = type
  const key = keptTypeKey(request)
  if (key) Reflect.set(request, key, undefined)
}

function keptTypeKey(request: FastifyRequest): symbol | undefined {
  return symbolNamed(request, 'fastify.request.contentType')
}
