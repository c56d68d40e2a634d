// Most forms are a login or a search. For them, setting up a streaming reader takes longer than the parse, so
// the adapters gather the bytes and parse them in one go.
import { Buffer } from 'node:buffer'
import type { IncomingMessage } from 'node:http'
import type { Charset } from '../core/charset.js'
import { aborted } from '../core/errors.js'
import { NO_LIMITS, Settings, TEXT_RULES } from '../core/options.js'
import type { Handlers } from '../urlencoded/machine.js'
import { Tokenizer } from '../urlencoded/tokenizer.js'

const SMALL_BYTES = 4096

/** Whether the request is unread, and Node will hold it to a length that no rule can object to. */
export function isSmall(req: IncomingMessage, limit: number): boolean {
  const { 'content-length': length, 'content-encoding': encoding } = req.headers
  return Number(length) <= Math.min(limit, SMALL_BYTES) && encoding === undefined && isUntouched(req)
}

/** Stand-ins for a request, as tests and serverless wrappers make them, are not held to their length. */
function isUntouched(req: IncomingMessage): boolean {
  return 'parser' in (req.socket ?? {}) && req.readableFlowing === null && !req.readableDidRead && !req.readableEncoding
}

/** Calls `done` once. */
export function readSmall(req: IncomingMessage, done: (error: Error | null, bytes: Buffer) => void): void {
  const chunks: Buffer[] = []
  let over = false
  const finish = (error: Error | null): void => {
    if (over) return
    over = true
    done(error, chunks.length === 1 ? chunks[0] : Buffer.concat(chunks))
  }
  req.on('data', (chunk: Buffer) => chunks.push(chunk)).on('end', () => finish(null))
  // Without a listener for it, a request keeps its error to itself and just closes.
  if (req.destroyed) finish(aborted())
  else req.on('close', () => over || finish(aborted()))
}

const settings = [new Map<Charset, Settings>(), new Map<Charset, Settings>()]

export function parseSmall(bytes: Buffer, charset: Charset, strictText: boolean, handlers: Handlers): void {
  const known = settings[Number(strictText)]
  if (!known.has(charset)) {
    known.set(charset, new Settings({ charset: charset.name, strictText }, TEXT_RULES, NO_LIMITS))
  }
  new Tokenizer(handlers, known.get(charset) as Settings).end(bytes)
}
