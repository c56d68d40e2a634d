import { hasReaders, isNodeStream, type NodeStream } from './node-stream.js'

/**
 * The Node request behind a `Request` of @hono/node-server, if nothing has touched it. That wrapper's body simply ends
 * when Node discards or resets the request after an early answer, which would pass for a shorter form.
 */
export function requestBehind(message: object): NodeStream | undefined {
  const key = Object.getOwnPropertySymbols(message).find(({ description }) => description === 'incomingKey')
  const request: unknown = key && Reflect.get(message, key)
  if (!isNodeStream(request) || request.readableDidRead) return undefined
  return hasReaders(request) ? undefined : request
}
