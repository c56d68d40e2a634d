import type { IncomingMessage, ServerResponse } from 'node:http'
import typeis from 'type-is'
import { toExpressError } from './errors.js'
import { configure, type UrlencodedOptions } from './options.js'
import { ExpressRequest } from './request.js'

export type { UrlencodedOptions }

type Middleware = (req: IncomingMessage, res: ServerResponse, next: (error?: unknown) => void) => void

/** Middleware that sets `req.body`, in place of `express.urlencoded()` or body-parser's. */
export function urlencoded(options?: UrlencodedOptions): Middleware {
  const config = configure(options ?? {})
  return function urlencodedParser(req: IncomingMessage & { body?: unknown; _body?: boolean }, res, next): void {
    const finished = !req.socket?.readable || (req.complete && !req.readable)
    if (!finished && !('body' in req)) req.body = undefined
    if (finished || !typeis.hasBody(req) || !config.accepts(req)) {
      next()
      return
    }
    // Express 4's own parsers skip a request by this mark.
    req._body = true
    // A promise carries the AsyncLocalStorage context over to `next`, which a stream's events would not.
    new ExpressRequest(req, res, config).read().then(
      (body) => {
        req.body = body
        next()
      },
      (error: unknown) => next(toExpressError(error, req, config.limit)),
    )
  }
}
