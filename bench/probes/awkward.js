import { AWKWARD } from '../bodies/awkward.js'
import { watchStalls } from '../probe.js'

const [name, factor] = process.argv.slice(2)
const [size, prepare] = AWKWARD[name]
const work = prepare(size * factor)
globalThis.gc()
const stopWatching = watchStalls()
const start = performance.now()
const result = await work()
process.send({ ms: performance.now() - start, stall: stopWatching(), refusal: result?.refusal })
