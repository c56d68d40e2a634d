// Counts the work that a schema does on one form. No library can be told to stop, but each part of a schema can be made
// to fail at once, without looking at its value.

/** The costs are set so that a run which spends all of this takes about half a second. */
const ALLOWANCE = 12_000_000
/** The most items of one list that are checked at once. */
const LARGEST_BATCH = 200
/** What a part costs besides if it gives a promise. That includes an issue, which would come too late to be counted. */
const PROMISE_COST = 30
/** Each holds kilobytes until it settles. */
const MOST_PROMISES_AT_ONCE = 40_000

export class Meter {
  /** The list whose own method is running now, if any. */
  list: { readonly item: object } | undefined
  /** Whether any list has skipped items. */
  hasGivenUp = false
  #left: number
  readonly #scale: number
  /** These two count from the start of the latest batch. */
  #promises = 0
  #asyncLists = 0

  /** `scale` multiplies the allowance. */
  constructor(scale: number) {
    this.#scale = scale
    this.#left = ALLOWANCE * scale
  }

  /** From then on every part fails, so the schema's result means nothing. */
  get isSpent(): boolean {
    return this.#left < 0
  }

  /** What is left of the allowance. */
  get left(): number {
    return this.#left
  }

  spend(units: number): void {
    this.#left -= units
  }

  addPromise(): void {
    this.spend(++this.#promises > MOST_PROMISES_AT_ONCE * this.#scale ? Infinity : PROMISE_COST)
  }

  get isHalfSpent(): boolean {
    return this.#left < (ALLOWANCE * this.#scale) / 2
  }

  /** The size of one more async list's batches. It shrinks, or the lists in a batch of rows would each start as many. */
  nextBatchSize(): number {
    return Math.ceil(LARGEST_BATCH / ++this.#asyncLists)
  }

  startBatch(): void {
    this.#promises = this.#asyncLists = 0
  }
}
