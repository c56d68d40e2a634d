#!/usr/bin/env node
import { run } from './run.js'

run(process.argv.slice(2), process).then((status) => {
  // An input that was not read to its end would otherwise keep the process alive.
  process.stderr.write('', () => process.exit(status))
})
