import { race } from '../race.js'
import { ROWS } from '../rows.js'

const ids = process.argv.slice(2)
process.send({ version: process.versions.node, results: await race(ROWS.filter(({ id }) => ids.includes(id))) })
