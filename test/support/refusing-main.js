// Starts every refusing server in the runtime that runs this, and prints their ports as JSON.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { collect, fields } from 'formtap'
import { READERS } from './reader-table.js'
import { LIMIT, SERVERS, statusOf } from './refusing-servers.js'

const ports = {}
for (const [name, makeListener] of Object.entries(SERVERS)) {
  const server = createServer(await makeListener())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  ports[name] = server.address().port
}

/** Readers of the runtime's own `Request`. */
const readers = {
  ...READERS,
  'collect with a signal': (request, { limits }) => collect(request, { limits, signal: AbortSignal.timeout(2000) }),
  'a loop that is left': async (request) => {
    for await (const _ of fields(request, { limits: { valueBytes: Infinity }, stream: () => true }))
      throw { status: 413 }
  },
}
for (const [name, read] of Object.entries(readers)) {
  const fetch = async (request) => {
    const status = await statusOf(read(request, { multipart: true, limits: { bodyBytes: LIMIT } }, () => {}))
    return new Response('answer', { status })
  }
  const address = { port: 0, hostname: '127.0.0.1' }
  ports[`${name}, served natively`] =
    globalThis.Bun?.serve({ ...address, fetch }).port ?? Deno.serve({ ...address, onListen() {} }, fetch).addr.port
}
console.log(JSON.stringify(ports))
