import { Batches } from './batches.js'
import type { Meter } from './meter.js'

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
  readonly itemSchema: object
  readonly #value: unknown
  readonly #meter: Meter
  #failed = 0
  #skipped = 0
  #isAsync = false
  #batches: Batches<Input, Outcome> | undefined

  constructor(itemSchema: object, value: unknown, meter: Meter) {
    this.itemSchema = itemSchema
    this.#value = value
    this.#meter = meter
  }

  add(checker: ItemChecker<Input, Options, Outcome>, input: Input, options: Options): Outcome | Promise<Outcome> {
    if (this.#batches) {
      this.#meter.spend(WAITING_COST)
      return this.#batches.add(input)
    }
    const outcome = this.#start(checker, input, options)
    if (outcome instanceof Promise) return this.#isAsync ? outcome : this.#batchAfter(outcome, checker, options)
    if (checker.hasFailed(outcome)) this.#failed++
    return outcome
  }

  #start(checker: ItemChecker<Input, Options, Outcome>, input: Input, options: Options): Outcome | Promise<Outcome> {
    if (this.#meter.shouldGiveUp(this.#failed)) return checker.skip(input, this.#skipped++ === 0)
    return checker.check(input, options, this.#meter)
  }

  /** Libraries start all of a list's items at once, and each takes kilobytes until it settles. So those of a long one wait. */
  #batchAfter(
    first: Promise<Outcome>,
    checker: ItemChecker<Input, Options, Outcome>,
    options: Options,
  ): Promise<Outcome> {
    this.#isAsync = true
    const length = lengthOf(this.#value)
    const size = this.#meter.batchSize(length)
    if (size >= length) return first
    const run = async (batch: Input[]): Promise<Outcome[]> => {
      const outcomes = await Promise.all(batch.map((input) => this.#start(checker, input, options)))
      this.#failed += outcomes.filter(checker.hasFailed).length
      return outcomes
    }
    this.#batches = new Batches(first, size, run)
    return first
  }
}

function lengthOf(value: unknown): number {
  return Array.isArray(value) ? value.length : Object.keys(Object(value)).length
}
