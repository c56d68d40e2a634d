// Fastify chooses a parser by the Content-Type alone, for all routes. A parser of ours for multipart would take those
// requests from other routes' parsers too. So we relabel a request as urlencoded to steer it to our parser,
// which then restores the type that was sent.
import type { FastifyRequest } from 'fastify'
import { symbolNamed } from '../../core/symbols.js'
import { FORM_TYPE } from '../../http/headers.js'

const sentTypes = new WeakMap<FastifyRequest, string | undefined>()

export function routeToFormParser(request: FastifyRequest, sentType: string | undefined): void {
  sentTypes.set(request, sentType)
  setType(request, FORM_TYPE)
  // Reading `mediaType` makes a recent Fastify cache the type and choose the parser by that. The header can then be
  // restored at once, so that later hooks see the real one.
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
