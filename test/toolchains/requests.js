// Servers on loopback, and bodies to send them.
import { once } from 'node:events'

/** Starts a server for the length of a test, and gives its address. */
export async function listen(context, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  context.after(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

export function toFormData(fields) {
  const data = new FormData()
  for (const [key, value] of Object.entries(fields)) data.append(key, value)
  return data
}

/** The bytes and the header that `fetch` would send for a form. */
export async function serialize(form) {
  const response = new Response(form)
  const headers = { 'content-type': response.headers.get('content-type') }
  return { body: Buffer.from(await response.arrayBuffer()), headers }
}
