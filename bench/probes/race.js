// It answers on standard output, which works on Bun and Deno too.
import process from 'node:process'
import { race } from '../race.js'

const { rows, checkout } = JSON.parse(process.argv[2])
console.log(JSON.stringify(await race(rows, checkout)))
