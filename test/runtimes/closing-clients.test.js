// Bun and Deno close connections in their own ways, whether they serve through `node:http` or natively.
import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { connect } from 'node:net'
import { after, describe, test } from 'node:test'
import { promisify } from 'node:util'
import { installed, ROOT } from './tools.js'

const MiB = 2 ** 20
const URLENCODED = { type: 'application/x-www-form-urlencoded', start: 'r[0]=' }
const MULTIPART = {
  type: 'multipart/form-data; boundary=edge',
  start: '--edge\r\nContent-Disposition: form-data; name="a"; filename="a"\r\n\r\n',
}

/** Python's urllib sends `Connection: close`, and writes the whole body before it reads. */
async function post(port, { type, start }, size = 16 * MiB) {
  const args = ['test/support/post.py', `http://127.0.0.1:${port}/`, JSON.stringify({ 'content-type': type })]
  const running = promisify(execFile)('python3', args, { cwd: ROOT, timeout: 20_000 })
  running.child.stdin.end(start + 'x'.repeat(size))
  return (await running).stdout.trim()
}

/** Sends the start of a long body, and then nothing or a trickle. It gives the status line of the final answer. */
async function sendSlowly(port, { trickles, header = '' } = {}) {
  const socket = connect(port, '127.0.0.1').on('error', () => {})
  const lines = ['POST / HTTP/1.1', 'host: localhost', 'connection: close', `content-type: ${URLENCODED.type}`]
  socket.write(`${lines.join('\r\n')}\r\n${header}content-length: ${16 * MiB}\r\n\r\nx`)
  const timer = trickles ? setInterval(() => socket.write('x'), 50) : undefined
  try {
    for await (const bytes of socket) {
      const status = /HTTP\/1\.1 [2-5].*/.exec(bytes)
      if (status) return status[0]
    }
  } finally {
    clearInterval(timer)
  }
}

for (const [runtime, program, ...args] of [
  ['Bun', '.bin/bun'],
  ['Deno', '.bin/deno', 'run', '--allow-all', '--no-lock'],
]) {
  describe(runtime, async () => {
    const options = {
      cwd: ROOT,
      stdio: ['ignore', 'pipe', 'inherit'],
      env: { ...process.env, DENO_NO_UPDATE_CHECK: '1' },
    }
    const child = spawn(installed(program), [...args, 'test/support/refusing-main.js'], options)
    after(() => child.kill())
    const ports = JSON.parse(await once(child.stdout, 'data'))

    for (const [name, port] of Object.entries(ports)) {
      test(`${name}: a closing client reads its 413`, async () => {
        assert.equal(await post(port, name === 'formtap/multer' ? MULTIPART : URLENCODED), '413')
      })
    }

    for (const name of ['collect', 'collect, served natively']) {
      test(`${name}: a closing client that stops sending still gets its answer`, async () => {
        assert.match(await sendSlowly(ports[name]), / 413 /)
      })

      test(`${name}: a closing client that asks whether to go on is answered while it sends`, {
        timeout: 20_000,
      }, async () => {
        assert.match(await sendSlowly(ports[name], { trickles: true, header: 'expect: 100-continue\r\n' }), / 413 /)
      })
    }

    test('a signal ends the wait for a slow client', { timeout: 20_000 }, async () => {
      assert.match(await sendSlowly(ports['collect with a signal, served natively'], { trickles: true }), / 413 /)
    })

    test('a form within the limit is not held up', async () => {
      for (const name of ['collect', 'fields', 'fields, served natively'])
        assert.equal(await post(ports[name], URLENCODED, 10), '200')
    })
  })
}
