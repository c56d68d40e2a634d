import { ignore } from '../../core/errors.js'

/** Runs async tasks in batches, each after the one before has settled. */
export class Batches<Input, Outcome> {
  readonly #size: number
  readonly #run: (batch: Input[]) => Promise<Outcome[]>
  readonly #before: Promise<unknown>
  /** The inputs of the last batch, and what they will give. */
  #inputs: Input[] = []
  #outcomes: Promise<Iterator<Outcome>> | undefined

  /** The first batch waits for `before`. Every input has to be added before that settles. */
  constructor(before: Promise<unknown>, size: number, run: (batch: Input[]) => Promise<Outcome[]>) {
    this.#before = before
    this.#size = size
    this.#run = run
  }

  add(input: Input): Promise<Outcome> {
    if (this.#outcomes === undefined || this.#inputs.length === this.#size) {
      const inputs: Input[] = []
      this.#inputs = inputs
      this.#outcomes = (this.#outcomes ?? this.#before).then(async () => (await this.#run(inputs)).values())
    }
    this.#inputs.push(input)
    // A promise calls its callbacks in the order they were added, so each input takes its own outcome.
    const outcome = this.#outcomes.then(takeNext)
    // One rejection reaches all the tasks after it, and a caller that awaits them in turn stops at the first.
    outcome.catch(ignore)
    return outcome
  }
}

function takeNext<Outcome>(outcomes: Iterator<Outcome>): Outcome {
  return outcomes.next().value
}
