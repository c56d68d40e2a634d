import type { Message, Receiver, Source } from './source.js'

/** The writable side of a parser, as a source. */
export class WrittenSource implements Source {
  message: Message | undefined
  /** As with any stream, a chunk that has been written is no longer the writer's. */
  readonly owned = true
  receiver: Receiver | undefined
  #done: ((error?: Error | null) => void) | undefined

  /** Calls `done` when more is wanted. After a failure, the write stays open until `resume` is given the error. */
  write(chunk: unknown, done: (error?: Error | null) => void): void {
    this.#done = done
    if (this.receiver?.write(chunk)) this.resume()
  }

  open(receiver: Receiver): void {
    this.receiver = receiver
  }

  /** Answers the write that is open, if there is one. */
  resume(error?: Error): void {
    const done = this.#done
    this.#done = undefined
    done?.(error)
  }

  leave(reason: unknown): void {
    this.release(reason)
  }

  /** The stream that is being written to fails by itself, unless a subclass has to make it. */
  release(_reason: unknown): void {}
}
