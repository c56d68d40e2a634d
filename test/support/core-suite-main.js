// Runs the core suite on both entry points, in a runtime that has Node's modules, and prints the results.
import { once } from 'node:events'
import { createServer } from 'node:http'
import * as formtap from 'formtap'
import * as web from 'formtap/web'
import { runCoreSuite } from './core-suite.js'

const server = createServer(async (req, res) => res.end(await formtap.collect(req).then(String, (error) => error.code)))
await once(server.listen(0, '127.0.0.1'), 'listening')
const post = async (body) => (await fetch(`http://127.0.0.1:${server.address().port}`, { method: 'POST', body })).text()
const served = [await post(new URLSearchParams({ a: 'é' })), await post('plain text')]

console.log(JSON.stringify({ served, suites: [await runCoreSuite(formtap), await runCoreSuite(web)] }))
process.exit()
