// Checks a webhook's HMAC signature against the bytes that were sent, in the same pass that parses them.
// Run it with SECRET set. The sender puts the body's HMAC-SHA256, in hex, in an X-Signature header.
import { createHmac, createSecretKey, timingSafeEqual } from 'node:crypto'
import { createServer } from 'node:http'
import { collect } from 'formtap'

if (!process.env.SECRET) throw new Error('Set SECRET to the key that the sender signs with')
const secret = createSecretKey(process.env.SECRET, 'utf8')

const server = createServer(async (req, res) => {
  const hmac = createHmac('sha256', secret)
  try {
    const form = await collect(req, { onBytes: (chunk) => hmac.update(chunk) })
    const expected = hmac.digest()
    const signature = Buffer.from(req.headers['x-signature'] ?? '', 'hex')
    if (signature.length !== expected.length || !timingSafeEqual(signature, expected)) {
      return res.writeHead(401).end('The signature does not match')
    }
    res.setHeader('content-type', 'application/json').end(JSON.stringify(form))
  } catch (error) {
    res.writeHead(error.status ?? 500).end(error.message)
  }
})

server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))
