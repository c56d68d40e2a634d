import { createDecompressor, type Decompressor } from '#platform'
import { FormError } from '../core/errors.js'
import { type Coding, unsupportedEncoding } from './rules.js'

/** Undoes a Content-Encoding as it streams, no faster than `take` accepts the result. */
export class Inflater {
  readonly #decompressor: Decompressor
  readonly #drained: Promise<void>
  readonly #refuse: (cause: unknown) => void
  #wake: (() => void) | undefined

  /** Errors go to `fail`, so no promise here rejects. */
  constructor(
    coding: Coding,
    take: (bytes: Uint8Array) => Promise<void> | undefined,
    fail: (error: FormError) => void,
  ) {
    try {
      this.#decompressor = createDecompressor(coding)
    } catch {
      throw unsupportedEncoding(coding)
    }
    this.#refuse = (cause: unknown): void => {
      fail(
        new FormError('ERR_FORM_INVALID_COMPRESSION', `The body is not whole, valid ${coding} data`, {
          cause,
        }),
      )
    }
    this.#drained = this.#drain(take).catch(this.#refuse)
  }

  write(bytes: Uint8Array): Promise<void> {
    return this.#unlessDestroyed(this.#decompressor.write(bytes))
  }

  end(): Promise<void> {
    return this.#unlessDestroyed(this.#decompressor.end().then(() => this.#drained))
  }

  destroy(): void {
    this.#decompressor.destroy()
    this.#wake?.()
  }

  async #drain(take: (bytes: Uint8Array) => Promise<void> | undefined): Promise<void> {
    for await (const bytes of this.#decompressor.output) await take(bytes)
  }

  /** A decompressor that has failed or been destroyed may never answer. */
  #unlessDestroyed(work: Promise<void>): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve
      work.catch((cause: unknown) => this.#drained.then(() => this.#refuse(cause))).then(resolve)
    })
  }
}
