// npm run fuzz -- [seconds] [seed]: tries the properties on the built package until the time is up.
import fc from 'fast-check'
import { PROPERTIES } from './support/properties.js'

const [seconds = 60, firstSeed = Date.now() % 1e9] = process.argv.slice(2).map(Number)
const deadline = Date.now() + seconds * 1000
const RUNS = 500
let cases = 0

console.log(`Fuzzing for ${seconds} s from seed ${firstSeed}`)
for (let seed = firstSeed; Date.now() < deadline; seed++) {
  for (const [name, property] of Object.entries(PROPERTIES)) {
    const result = await fc.check(property, { seed, numRuns: RUNS, timeout: 30_000 })
    cases += result.numRuns
    if (!result.failed) continue
    console.error(`Failed: ${name}\nTo repeat: npm run fuzz -- 1 ${seed}`)
    console.error(fc.defaultReportMessage(result).slice(0, 2000), result.errorInstance)
    process.exit(1)
  }
}
console.log(`${cases} cases, no findings`)
