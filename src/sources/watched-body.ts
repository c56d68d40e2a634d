import { aborted, bodyConsumed } from '../core/errors.js'
import { claim, wasDiscarded } from './node-internals.js'
import { lossOf, messageOf, type NodeStream } from './node-stream.js'
import { watchEnding } from './node-watch.js'
import type { Message, Receiver, Source } from './source.js'

/** A body that a server reads from a Node request, failing with that request. */
export class WatchedBody implements Source, Receiver {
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
    claim(this.#request)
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
