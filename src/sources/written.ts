import type { Message, Receiver, Source } from './source.js'

/** The writable side of a parser, as a source. */
export class WrittenSource implements Source {
  message: Message | undefined
  /** As with any stream, a chunk that has been written is no longer the writer's. */
  readonly lasting = true
  receiver: Receiver | undefined
  /** Called when nothing more will be taken. */
  onRelease: ((reason: unknown) => void) | undefined
  #done: ((error?: Error) => void) | undefined

  /** Calls `done` when more is wanted. After a failure the write stays open until `settle`. */
  write(chunk: unknown, done: (error?: Error) => void): void {
    this.#done = done
    if (this.receiver?.write(chunk)) this.settle()
  }

  open(receiver: Receiver): void {
    this.receiver = receiver
  }

  resume(): void {
    this.settle()
  }

  leave(reason: unknown): void {
    this.release(reason)
  }

  release(reason: unknown): void {
    this.onRelease?.(reason)
  }

  /** Answers the write that is open, if one is. */
  settle(error?: Error): void {
    const done = this.#done
    this.#done = undefined
    done?.(error)
  }
}
