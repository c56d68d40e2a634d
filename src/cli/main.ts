#!/usr/bin/env node
import { run } from './run.js'

run(process.argv.slice(2), process).then((status) => {
  // Standard input may still be open, though nothing more is wanted from it.
  process.stderr.write('', () => process.exit(status))
})
