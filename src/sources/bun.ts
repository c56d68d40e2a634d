// When a response ends on a connection that is to close, Bun stops reading in native code, where we cannot make it
// linger. A client that is still sending then never reads that response. So there a refusal waits for the body to end.
import { ignore } from '../core/errors.js'
import { type HeadersLike, header } from './headers.js'

const IS_BUN = 'Bun' in globalThis
/** A client that pauses for this long has probably stopped to read. It is well within Bun's own idle timeout. */
const IDLE_MS = 3000

/** Whether an answer to this request would be lost if it came before the end of the body. */
export function losesEarlyAnswer(request: { headers?: HeadersLike; httpVersion?: string } | undefined): boolean {
  if (!IS_BUN || request?.headers === undefined) return false
  const { headers, httpVersion } = request
  // A client that has asked whether to go on listens for an answer while it sends.
  if (header(headers, 'expect') !== undefined) return false
  return httpVersion === '1.0' || /\bclose\b/i.test(header(headers, 'connection') ?? '')
}

/** Calls back once a wait is over, and at once if there is none, so that other runtimes lose no turn. */
export function afterWait(wait: Promise<void> | undefined, callback: () => void): void {
  if (wait) wait.then(callback)
  else callback()
}

/** The wait for the rest of a body to be discarded. */
export class Draining {
  readonly done: Promise<void>
  #resolve: (() => void) | undefined = ignore
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor() {
    this.done = new Promise((resolve) => {
      this.#resolve = resolve
    })
    this.advance()
  }

  /** To be called whenever bytes have come. */
  advance(): void {
    clearTimeout(this.#timer)
    if (this.#resolve) this.#timer = setTimeout(this.end, IDLE_MS)
  }

  readonly end = (): void => {
    clearTimeout(this.#timer)
    this.#resolve?.()
    this.#resolve = undefined
  }

  endOn(signal: AbortSignal): void {
    if (signal.aborted) this.end()
    signal.addEventListener('abort', this.end)
    this.done.then(() => signal.removeEventListener('abort', this.end))
  }
}
