import type { IncomingMessage, ServerResponse } from 'node:http'
import { readContentType } from '../../http/headers.js'
import { keepSpecimens } from '../../specimens.js'
import { BodySink } from './body-sink.js'
import { callNext } from './next.js'
import { configure, type UrlencodedOptions } from './options.js'
import { hasBody, isParsed, type Request } from './request.js'

export type { UrlencodedOptions }

type Middleware = (req: IncomingMessage, res: ServerResponse, next: (error?: unknown) => void) => void

/** Middleware that sets `req.body`, in place of `express.urlencoded()` or body-parser's. */
export function urlencoded(options?: UrlencodedOptions): Middleware {
  const config = configure(options ?? {})
  return function urlencodedParser(req: Request, res, next): void {
    if (isParsed(req)) {
      next()
      return
    }
    if (!('body' in req)) req.body = undefined
    const contentType = readContentType(req.headers['content-type'] ?? '')
    if (!hasBody(req) || !config.accepts(req, contentType.type)) {
      next()
      return
    }
    req._body = true
    callNext(next, (done) => new BodySink(req, res, config, done).start(contentType.charset))
  }
}

keepSpecimens()
