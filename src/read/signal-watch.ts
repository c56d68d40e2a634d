/** Calls back with the reason of the first signal that fires, until it is closed. */
export class SignalWatch {
  readonly #signals = new Set<AbortSignal>()
  readonly #fired: (reason: unknown) => void

  constructor(fired: (reason: unknown) => void) {
    this.#fired = fired
  }

  add(signal: AbortSignal): void {
    this.#signals.add(signal)
    signal.addEventListener('abort', this)
    if (signal.aborted) this.#fired(signal.reason)
  }

  close(): void {
    for (const signal of this.#signals) signal.removeEventListener('abort', this)
  }

  handleEvent({ target }: Event): void {
    this.#fired((target as AbortSignal).reason)
  }
}
