// Fastify chooses a parser by the Content-Type alone, for all routes. A parser of ours for multipart would take those
// requests from other routes' parsers too. So a request is sent to ours under the form's type, and given its own back.
import type { FastifyRequest } from 'fastify'
import { symbolNamed } from '../../core/symbols.js'
import { FORM_TYPE } from '../../http/headers.js'

const sentTypes = new WeakMap<FastifyRequest, string>()

export function routeToFormParser(request: FastifyRequest, sentType: string): void {
  sentTypes.set(request, sentType)
  setType(request, FORM_TYPE)
  // Once asked for the type, a recent Fastify goes by what it has kept, and later hooks can have the true header.
  if (request.mediaType !== undefined && keptTypeKey(request)) request.raw.headers['content-type'] = sentType
}

export function restoreType(request: FastifyRequest): void {
  const sentType = sentTypes.get(request)
  if (sentType !== undefined) setType(request, sentType)
}

function setType(request: FastifyRequest, type: string): void {
  request.raw.headers['content-type'] = type
  const key = keptTypeKey(request)
  if (key) Reflect.set(request, key, undefined)
}

function keptTypeKey(request: FastifyRequest): symbol | undefined {
  return symbolNamed(request, 'fastify.request.contentType')
}
