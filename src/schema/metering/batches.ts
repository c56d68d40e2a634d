/** Runs async tasks in batches, each after the one before has settled. A task that waits costs only one promise. */
export class Batches<Input, Outcome> {
  readonly #size: number
  readonly #run: (batch: Input[]) => Promise<Outcome[]>
  #last: Promise<unknown>
  /** The inputs of the last batch, and what they will give. */
  #inputs: Input[] = []
  #outcomes: Promise<Iterator<Outcome>> | undefined

  /** The first batch waits for `before`. Every input has to be added before that settles. */
  constructor(before: Promise<unknown>, size: number, run: (batch: Input[]) => Promise<Outcome[]>) {
    this.#last = before
    this.#size = size
    this.#run = run
  }

  add(input: Input): Promise<Outcome> {
    if (this.#outcomes === undefined || this.#inputs.length === this.#size) {
      const inputs: Input[] = []
      this.#inputs = inputs
      this.#outcomes = this.#last.then(async () => (await this.#run(inputs)).values())
      this.#last = this.#outcomes
    }
    this.#inputs.push(input)
    // A promise calls its callbacks in the order they were added, so each input takes its own outcome.
    return this.#outcomes.then(takeNext)
  }
}

function takeNext<Outcome>(outcomes: Iterator<Outcome>): Outcome {
  return outcomes.next().value
}
