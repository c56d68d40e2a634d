import { Batches } from './batches.js'
import type { Meter } from './meter.js'

/** More than an error has room for. */
const MOST_FAILED_ITEMS = 1000
/** What a list's failed items may cost. Their issues are charged again at each level above. */
const MOST_WASTE = 1_000_000
/** What an item costs while it waits for its turn. */
const WAITING_COST = 30

/** The part of a schema that checks a list's items. */
export interface ItemChecker<Input, Options, Outcome> {
  check(input: Input, options: Options, meter: Meter): Outcome | Promise<Outcome>
  /** Fails without a check. One mark is enough to say so for a whole list. */
  skip(input: Input, isMarked: boolean): Outcome
  hasFailed(outcome: Outcome): boolean
}

/** One run of a schema on a list or a record. It skips items once enough have failed, and takes async ones in batches. */
export class ItemList<Input, Options, Outcome> {
  /** The part of the schema that checks each item. */
  readonly item: object
  readonly #value: unknown
  readonly #meter: Meter
  #failed = 0
  #waste = 0
  #skipped = 0
  #isAsync = false
  #batches: Batches<Input, Outcome> | undefined

  constructor(item: object, value: unknown, meter: Meter) {
    this.item = item
    this.#value = value
    this.#meter = meter
  }

  add(checker: ItemChecker<Input, Options, Outcome>, input: Input, options: Options): Outcome | Promise<Outcome> {
    if (this.#batches) {
      this.#meter.spend(WAITING_COST)
      return this.#batches.add(input)
    }
    const { left } = this.#meter
    const outcome = this.#start(checker, input, options)
    if (outcome instanceof Promise) return this.#isAsync ? outcome : this.#batchAfter(outcome, checker, options)
    if (checker.hasFailed(outcome)) {
      this.#failed++
      this.#waste += left - this.#meter.left
    }
    return outcome
  }

  /** A list with a failed item is invalid whatever the rest holds, so it gives up while there is allowance to finish. */
  get #shouldGiveUp(): boolean {
    if (this.#failed === 0) return this.#meter.isSpent
    return this.#failed >= MOST_FAILED_ITEMS || this.#waste > MOST_WASTE || this.#meter.isHalfSpent
  }

  #start(checker: ItemChecker<Input, Options, Outcome>, input: Input, options: Options): Outcome | Promise<Outcome> {
    if (!this.#shouldGiveUp) return checker.check(input, options, this.#meter)
    this.#meter.hasGivenUp = true
    return checker.skip(input, this.#skipped++ === 0)
  }

  /** Libraries start all of a list's items at once, and each takes kilobytes until it settles. So those of a long one wait. */
  #batchAfter(
    first: Promise<Outcome>,
    checker: ItemChecker<Input, Options, Outcome>,
    options: Options,
  ): Promise<Outcome> {
    this.#isAsync = true
    const size = this.#meter.nextBatchSize()
    if (size >= lengthOf(this.#value)) return first
    const run = async (batch: Input[]): Promise<Outcome[]> => {
      this.#meter.startBatch()
      const outcomes = await Promise.all(batch.map((input) => this.#start(checker, input, options)))
      this.#failed += outcomes.filter(checker.hasFailed).length
      return outcomes
    }
    this.#batches = new Batches(first, size, run)
    return first
  }
}

function lengthOf(value: unknown): number {
  return Array.isArray(value) ? value.length : Object.keys(value as object).length
}
