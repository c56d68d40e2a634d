import { Writable } from 'node:stream'
import type { Request } from 'express'
import { MULTIPART_TYPE, readContentType } from '../../http/headers.js'
import { discard } from '../../sources/discard.js'
import { claim } from '../../sources/node-internals.js'
import { watchEnding } from '../../sources/node-watch.js'
import type { Receiver, Source } from '../../sources/source.js'
import { toSource } from '../../sources/to-source.js'
import { WrittenSource } from '../../sources/written.js'
import { guard } from './guard.js'
import type { Options } from './types.js'

/** The body, from the request or from the `streamHandler`. */
export function sourceOf(req: Request, options: Options): Source {
  const sent = req.headers['content-type'] as string
  const type = /charset/i.test(sent) ? withoutCharset(sent) : sent
  if (options.streamHandler) return new HandledSource(req, options, type)
  const source = toSource(req)
  if (type !== sent) {
    source.message = { bodyless: false, ...source.message, headers: { ...req.headers, 'content-type': type } }
  }
  return source
}

/** Multer goes by its options alone, so senders that put a wrong charset here have gone unnoticed. */
function withoutCharset(contentType: string): string {
  const { type, boundary } = readContentType(contentType)
  return type === MULTIPART_TYPE && boundary ? `${type}; boundary=${JSON.stringify(boundary)}` : contentType
}

/** What a `streamHandler` writes. The request's length and coding may not be true of that. */
class HandledSource extends WrittenSource {
  readonly #req: Request
  readonly #options: Options
  #input: Writable | undefined

  constructor(req: Request, options: Options, contentType: string) {
    super()
    this.message = { headers: { 'content-type': contentType }, bodyless: false }
    this.#req = req
    this.#options = options
  }

  override open(receiver: Receiver): void {
    super.open(receiver)
    const req = this.#req
    const input = new Writable({
      highWaterMark: this.#options.highWaterMark,
      write: (chunk, _encoding, done) => (this.#input ? this.write(chunk, done) : done()),
    })
    this.#input = input
    watchEnding(input, (cause) => input.writableFinished || receiver.die(cause))
    input.on('finish', () => receiver.end())
    claim(req)
    watchEnding(req, (cause) => receiver.die(cause))
    guard(
      () => this.#options.streamHandler?.(req, input),
      (error) => receiver.end(error as Error),
    )
  }

  override release(): void {
    if (this.#input) this.#req.unpipe(this.#input)
    this.#input = undefined
    this.settle()
    discard(this.#req, this.#req.socket)
  }
}
