// The body of a `Request` of @hono/node-server simply ends when Node discards or resets the request behind it, which
// would pass for a shorter form. So that request is read instead, or watched if the body has begun to read it.
import { aborted, bodyConsumed } from '../core/errors.js'
import { wasDiscarded } from './node-internals.js'
import { isNodeStream, lossOf, messageOf, type NodeStream, NodeStreamSource } from './node-stream.js'
import { watchEnding } from './node-watch.js'
import type { Message, Receiver, Source } from './source.js'

/** The source for such a request, or `undefined` for any other message. `ofBody` makes that of its own body. */
export function honoSource(message: object, ofBody: () => Source): Source | undefined {
  const request = hidden(message, 'incomingKey')
  // Where the platform has buffered the bytes, the body is made of those.
  if (!isNodeStream(request) || ('rawBody' in request && request.rawBody instanceof Uint8Array)) return undefined
  return hidden(message, 'requestCache') ? new WatchedBody(ofBody(), request) : new NodeStreamSource(request)
}

function hidden(object: object, name: string): unknown {
  const key = Object.getOwnPropertySymbols(object).find(({ description }) => description === name)
  return key && Reflect.get(object, key)
}

class WatchedBody implements Source, Receiver {
  readonly message: Message | undefined
  readonly lasting: boolean
  readonly #body: Source
  readonly #request: NodeStream
  #receiver!: Receiver
  #isEmpty = true

  constructor(body: Source, request: NodeStream) {
    this.message = body.message
    this.lasting = body.lasting
    this.#body = body
    this.#request = request
  }

  checkUnread(): void {
    const request = this.#request
    const loss = wasDiscarded(request) ? lossOf(request, messageOf(request)) : undefined
    if (loss) throw loss
    this.#body.checkUnread?.()
  }

  open(receiver: Receiver): void {
    this.#receiver = receiver
    this.#body.open(this)
    watchEnding(this.#request, (cause) => this.die(aborted(cause)))
  }

  resume(): void {
    this.#body.resume()
  }

  release(reason: unknown): void {
    this.#body.release(reason)
  }

  write(item: unknown): boolean {
    this.#isEmpty = false
    return this.#receiver.write(item)
  }

  /** If the request has given bytes and the body none, they went to somebody else. */
  end(fault?: Error): void {
    this.#receiver.end(fault ?? (this.#isEmpty && this.#request.readableDidRead ? bodyConsumed() : undefined))
  }

  die(cause: unknown): void {
    this.#receiver.die(cause)
  }
}
