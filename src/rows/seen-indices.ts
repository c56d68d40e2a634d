import { detached } from '../core/bytes.js'
import { FormError, quote } from '../core/errors.js'
import { toSlot } from '../nest/branch.js'
import { type KeepingLimits, TextBudget } from '../read/text-budget.js'

/** Only this many gaps between rising indices are remembered. An index in a later gap counts as seen. */
const MOST_GAPS = 100_000
const MOST_OTHERS = 1_000_000

/** Remembers which indices have had a row. Of rising numbers, it keeps only the gaps between them. */
export class SeenIndices {
  /** One more than the highest. */
  #next = 0
  /** The start and end of each stretch that was left out, in rising order. */
  readonly #gaps: number[] = []
  /** The indices that are names, or numbers that came after a higher one. */
  readonly #others = new Set<string>()
  readonly #budget: TextBudget

  constructor(limits: KeepingLimits | undefined) {
    this.#budget = new TextBudget('The list of indices that do not rise', limits, MOST_OTHERS)
  }

  /** Throws if the index has come before. */
  add(index: string, key: string): void {
    const number = toSlot(index)
    if (typeof number === 'number' && number >= this.#next) {
      if (number > this.#next && this.#gaps.length < 2 * MOST_GAPS) this.#gaps.push(this.#next, number)
      this.#next = number + 1
      return
    }
    if (this.#others.has(index) || (typeof number === 'number' && !this.#isInGap(number))) {
      const isUnsure =
        typeof number === 'number' && this.#gaps.length === 2 * MOST_GAPS && number > (this.#gaps.at(-1) as number)
      const fault = isUnsure
        ? `goes back after more than ${MOST_GAPS} gaps in the indices`
        : 'comes after its row has ended'
      throw new FormError('ERR_FORM_ROW_ORDER', `The key ${quote(key)} ${fault}`, { key })
    }
    const kept = detached(index)
    this.#budget.admit(kept, '')
    this.#others.add(kept)
  }

  #isInGap(number: number): boolean {
    let low = 0
    for (let high = this.#gaps.length; low < high; ) {
      const middle = (low + high) >> 1
      if (this.#gaps[middle] <= number) low = middle + 1
      else high = middle
    }
    return low % 2 === 1
  }
}
