import Benchmark from 'benchmark'
import { repeat } from './contenders/index.js'
import { median } from './statistics.js'

/**
 * Times one contender on one body with the `benchmark` package. Left to itself, the package takes all its samples in a
 * row. Here each run takes one and adds it to those before, so that contenders can take turns.
 */
export class Sampler {
  #calls
  #bench

  constructor(contender, body, calls) {
    this.#calls = calls
    const fn = (deferred) => void repeat(contender, body, calls).then(() => deferred.resolve())
    this.#bench = new Benchmark({ fn, defer: true, delay: 0, minSamples: 1, minTime: 1e-6, maxTime: -1 })
  }

  async sample() {
    const earlier = [...this.#bench.stats.sample]
    this.#bench.off().on('start', () => void this.#bench.stats.sample.push(...earlier))
    await new Promise((resolve) => this.#bench.on('complete', resolve).run())
    if (this.#bench.error) throw this.#bench.error
  }

  /** The median time of one call. */
  get seconds() {
    return median(this.#bench.stats.sample) / this.#calls
  }

  /** The margin of error at 95% confidence, as a percentage of the mean. */
  get margin() {
    return this.#bench.stats.rme
  }
}
