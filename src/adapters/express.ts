import type { IncomingMessage, ServerResponse } from 'node:http'
import { parse as parseContentType } from 'content-type'
import typeis from 'type-is'
import type { NestedObject } from '../query/branch.js'
import { get } from '../query/decode.js'
import { FORM_TYPE } from '../request/rules.js'
import { collect } from '../streams/collect.js'
import { findCharset, REPLACEMENT, UTF8 } from '../tokenizer/charset.js'
import { ExpressBody } from './express-body.js'
import {
  encodingWasSet,
  failedVerification,
  refusedEncoding,
  toExpressError,
  tooManyParameters,
  unsupportedCharset,
} from './express-errors.js'
import { type Config, configure, type UrlencodedOptions } from './express-options.js'
import { limitedTo, readBytes } from './read-bytes.js'

export type { UrlencodedOptions }

type Middleware = (req: IncomingMessage, res: ServerResponse, next: (error?: unknown) => void) => void

/** The field in which Rails sends a check mark, and what that mark looks like in each charset. */
const SENTINEL = 'utf8'
const SENTINEL_CHARSETS = new Map([
  ['✓', 'utf-8'],
  ['&#10003;', 'iso-8859-1'],
])

/** Middleware that sets `req.body`, in place of `express.urlencoded()` or body-parser's. */
export function urlencoded(options?: UrlencodedOptions): Middleware {
  const config = configure(options ?? {})
  return function urlencodedParser(req: IncomingMessage & { body?: unknown }, res, next): void {
    const finished = !req.socket?.readable || (req.complete && !req.readable)
    if (!finished && !('body' in req)) req.body = undefined
    if (finished || !typeis.hasBody(req) || !config.accepts(req)) {
      next()
      return
    }
    // A promise carries the AsyncLocalStorage context over to `next`, which a stream's events would not.
    readBody(req, res, config).then(
      (body) => {
        req.body = body
        next()
      },
      (error: unknown) => next(toExpressError(error, req, config.limit)),
    )
  }
}

async function readBody(req: IncomingMessage, res: ServerResponse, config: Config): Promise<NestedObject> {
  const {
    'content-type': type = '',
    'content-encoding': encoding = 'identity',
    'content-length': length,
  } = req.headers
  let charset = parseContentType(type).parameters.charset?.toLowerCase() || config.defaultCharset
  if (config.charsetField === undefined && !findCharset(charset)) throw unsupportedCharset(charset)
  if (!config.inflate && encoding.toLowerCase() !== 'identity') throw refusedEncoding(encoding.toLowerCase())
  if (req.readableEncoding) throw encodingWasSet()

  // The type option has had its say, and the charset is passed by itself.
  const headers = { 'content-type': FORM_TYPE, 'content-encoding': encoding, 'content-length': length }
  let bytes: Buffer | undefined
  if (config.verify || config.charsetSentinel || config.charsetField !== undefined) {
    bytes = await readBytes(req, headers, config.limit)
    try {
      config.verify?.(req, res, bytes, charset)
    } catch (error) {
      throw failedVerification(error, bytes)
    }
    charset = namedCharset(bytes, config) ?? charset
    if (!findCharset(charset)) throw unsupportedCharset(charset)
  }

  // body-parser counts the stretches between ampersands, empty ones too.
  let parameters = 1
  let startsWithBom: boolean | undefined
  const onBytes = (chunk: Uint8Array): void => {
    startsWithBom ??= chunk[0] === 0xef
    for (let at = chunk.indexOf(0x26); at !== -1; at = chunk.indexOf(0x26, at + 1)) parameters++
    if (parameters > config.parameterLimit) throw tooManyParameters()
  }
  const options = { charset, onBytes, strictText: config.strictText, limits: limitedTo(config.limit) }
  const form = await (bytes ? collect(bytes, options) : collect(req, { ...options, headers }))

  const body = new ExpressBody(config.depth, Math.max(100, parameters))
  const entities = config.numericEntities && findCharset(charset) !== UTF8
  form.eachProperty((key, sent) => {
    let values = sent
    if (config.charsetSentinel && key === SENTINEL) {
      if (typeof sent === 'string') return
      values = sent.length === 2 ? sent[1] : sent.slice(1)
    }
    if (entities) values = typeof values === 'string' ? readEntities(values) : values.map(readEntities)
    // It also drops a BOM that starts the body, as one saved from an editor may.
    body.add(startsWithBom ? key.replace(/^\uFEFF/, '') : key, values)
    startsWithBom = false
  })
  return body.finish()
}

function namedCharset(bytes: Buffer, { charsetField, charsetSentinel }: Config): string | undefined {
  const valueOfField = (key: string): string => get(bytes, key, { only: [key] })
  const named = charsetField === undefined ? '' : valueOfField(charsetField)
  return named || (charsetSentinel ? SENTINEL_CHARSETS.get(valueOfField(SENTINEL)) : undefined)
}

/** Browsers write a character that the page's charset lacks as `&#9786;`. */
function readEntities(value: string): string {
  const character = (_entity: string, digits: string): string =>
    Number(digits) > 0x10ffff ? REPLACEMENT : String.fromCodePoint(Number(digits))
  return value.replace(/&#(\d+);/g, character).replace(/\p{Cs}/gu, REPLACEMENT)
}
