// Fastify chooses a parser by the Content-Type alone, for all routes. A parser of ours for multipart would take those
// requests from other routes' parsers too. So a request is sent to ours under the form's type, and given its own back.
import type { FastifyRequest } from 'fastify'
import { FORM_TYPE } from '../../http/headers.js'

const sentTypes = new WeakMap<FastifyRequest, string>()

export function routeToFormParser(request: FastifyRequest, sentType: string): void {
  sentTypes.set(request, sentType)
  setType(request, FORM_TYPE)
}

export function restoreType(request: FastifyRequest): void {
  const sentType = sentTypes.get(request)
  if (sentType !== undefined) setType(request, sentType)
}

function setType(request: FastifyRequest, type: string): void {
  request.raw.headers['content-type'] = type
  // Fastify keeps the type once a hook has asked for `request.mediaType`.
  const kept = Object.getOwnPropertySymbols(request).find((key) => key.description === 'fastify.request.contentType')
  if (kept) Reflect.set(request, kept, undefined)
}
