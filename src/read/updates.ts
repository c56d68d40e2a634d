/** Turns calls of an update from within itself, as users' callbacks make them, into another round of the first call. */
export class Updates {
  #state: 'idle' | 'running' | 'stale' = 'idle'

  /** Says whether the caller is to run the update. If one is running, that will go round again. */
  begin(): boolean {
    const isIdle = this.#state === 'idle'
    this.#state = isIdle ? 'running' : 'stale'
    return isIdle
  }

  /** Ends a round, and says whether another is needed. */
  again(): boolean {
    this.#state = this.#state === 'stale' ? 'running' : 'idle'
    return this.#state === 'running'
  }
}
