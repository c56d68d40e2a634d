import { race } from '../race.js'

process.send({ version: process.version, results: await race([JSON.parse(process.argv[2])]) })
