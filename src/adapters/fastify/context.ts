// Two things that Fastify shows only in the private context of a route. Its `onRoute` hook would give both, but it
// misses the routes that are declared before this plugin has loaded.
import type { FastifyRequest } from 'fastify'
import { symbolNamed } from '../../core/symbols.js'

interface Context {
  readonly _parserOptions?: { readonly limit?: number | null }
  handler: (request: FastifyRequest, reply: unknown) => unknown
}

let contextKey: symbol | undefined
const watched = new WeakSet<Context>()
const unhandled = new WeakSet<FastifyRequest>()

function contextOf(request: FastifyRequest): Context | undefined {
  if (!contextKey || !(contextKey in request)) contextKey = symbolNamed(request, 'fastify.context')
  return contextKey && Reflect.get(request, contextKey)
}

/** The route's own `bodyLimit`, if it has one. Fastify shows the server's in place of a missing one. */
export function routeLimit(request: FastifyRequest, shown: number, serverLimit: number): number | undefined {
  return shown === serverLimit ? (contextOf(request)?._parserOptions?.limit ?? undefined) : shown
}

/** Makes {@link awaitsHandler} true of a request until its route's handler is called. */
export function watchHandler(request: FastifyRequest): void {
  const context = contextOf(request)
  if (context === undefined) return
  unhandled.add(request)
  if (watched.has(context)) return
  watched.add(context)
  const { handler } = context
  context.handler = (handled, reply) => {
    unhandled.delete(handled)
    return handler.call(context, handled, reply)
  }
}

export function awaitsHandler(request: FastifyRequest): boolean {
  return unhandled.has(request)
}
