// One reader's MB/s in the steady state, and for the same few milliseconds of work just after a full collection.
import { setTimeout } from 'node:timers/promises'
import { prepare } from '../bodies/index.js'
import { check, find, repeat, warmUp } from '../contenders/index.js'
import { median } from '../statistics.js'

const [name, shape, size, checkout] = process.argv.slice(2)
const contender = await find(name, checkout)
const body = prepare(shape, size)
await check(contender, body)
const calls = Math.ceil(5 * (await warmUp(contender, body, 500)))

async function speed() {
  const start = performance.now()
  await repeat(contender, body, calls)
  return (calls * body.bytes.length) / (performance.now() - start) / 1000
}

const steady = []
const collected = []
for (let round = 0; round < 9; round++) {
  await warmUp(contender, body, 150)
  steady.push(await speed())
  // The pauses let the last objects die, and the collector's own threads finish.
  for (let pass = 0; pass < 2; pass++) {
    await setTimeout(5)
    globalThis.gc()
  }
  await setTimeout(10)
  collected.push(await speed())
}
process.send({ steady: median(steady), collected: median(collected) })
