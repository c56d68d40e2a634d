import fc from 'fast-check'
import { test } from 'vitest'
import { PROPERTIES } from '../support/properties.js'

for (const [name, property] of Object.entries(PROPERTIES)) {
  test(name, () => fc.assert(property, { seed: 20_270_101, numRuns: 300 }))
}
