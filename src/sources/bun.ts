// When a response ends on a connection that is to close, Bun stops reading in native code, where we cannot make it
// linger. A client that is still sending then never reads that response. So there the answer has to wait for the body.
import { type HeadersLike, header } from './headers.js'
import type { NodeStream } from './node-stream.js'

export interface Answer extends NodeStream {
  readonly req?: unknown
  readonly writableFinished?: boolean
  readonly writableEnded?: boolean
  readonly headersSent?: boolean
  readonly statusCode?: number
  writeHead?(status: number | undefined): unknown
  end?(...args: unknown[]): unknown
}

const IS_BUN = 'Bun' in globalThis

/** Whether an answer to this request would be lost if it came before the end of the body. */
export function losesEarlyAnswer(request: { headers?: HeadersLike; httpVersion?: string } | undefined): boolean {
  if (!IS_BUN || request?.headers === undefined) return false
  return request.httpVersion === '1.0' || /\bclose\b/i.test(header(request.headers, 'connection') ?? '')
}

/** Calls back when the application ends the response, just before that takes effect. */
export function beforeEnd(response: Answer, listener: () => void): void {
  const { end } = response
  response.end = (...args) => {
    Object.assign(response, { end })
    listener()
    return response.end?.(...args)
  }
}

/** Holds back the response's `end`, and calls `listener` in its place. The returned function lets it through. */
export function holdEnd(response: Answer, listener: () => void): () => void {
  const { end } = response
  let held: unknown[] | undefined
  let isHolding = true
  response.end = (...args) => {
    if (!isHolding) return end?.apply(response, args)
    if (held) return response
    held = args
    // Frameworks go by these two to tell that a request has been answered.
    if (!response.headersSent) response.writeHead?.(response.statusCode)
    Object.defineProperty(response, 'writableEnded', { value: true, configurable: true })
    listener()
    return response
  }
  return () => {
    if (isHolding && held) {
      Reflect.deleteProperty(response, 'writableEnded')
      end?.apply(response, held)
    }
    isHolding = false
  }
}
