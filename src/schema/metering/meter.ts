// Counts the work that a schema does on one form. No library can be told to stop, but each part of a schema can be made
// to fail at once, without looking at its value.

/** The costs are set so that a run which spends all of this takes about half a second. */
const ALLOWANCE = 12_000_000
/** More than an error has room for. */
const MOST_FAILED_ITEMS = 1000
/** About how many of a form's values may wait for their promises at once. */
const MOST_PENDING = 200

export class Meter {
  /** The list whose own method is running now, if any. */
  list: { readonly itemSchema: object } | undefined
  #left: number
  readonly #half: number
  readonly #size: number

  /** `size` is about how many values the form has, and `scale` multiplies the allowance. */
  constructor(size: number, scale: number) {
    this.#size = size
    this.#left = ALLOWANCE * scale
    this.#half = this.#left / 2
  }

  /** From then on every part fails, so the schema's result means nothing. */
  get isSpent(): boolean {
    return this.#left < 0
  }

  spend(units: number): void {
    this.#left -= units
  }

  /** A list with a failed item is invalid whatever the rest holds, so it gives up while there is allowance to finish. */
  shouldGiveUp(failedItems: number): boolean {
    return failedItems >= MOST_FAILED_ITEMS || this.#left < (failedItems > 0 ? this.#half : 0)
  }

  /** Each list gets its share of the values that may be pending. */
  batchSize(length: number): number {
    return Math.ceil((length * MOST_PENDING) / Math.max(length, this.#size)) || MOST_PENDING
  }
}
