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

/** Sends a head and one MiB of a longer body, and gives the status line that it then gets. */
async function stall(port) {
  const socket = connect(port, '127.0.0.1')
  const head = `POST / HTTP/1.0\r\nhost: localhost\r\ncontent-type: ${URLENCODED.type}\r\ncontent-length: ${16 * MiB}\r\n\r\n`
  socket.write(head + 'x'.repeat(MiB))
  const [answer] = await once(socket, 'data')
  socket.destroy()
  return String(answer).split('\r\n')[0]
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

    // On Deno, Hono drains such a body itself, and does not keep the connection open for that.
    for (const name of ['collect', 'Koa', 'FormParser, pipe', ...(runtime === 'Bun' ? ['Hono'] : [])]) {
      test(`${name}: a closing client whose body is not a form reads its 415`, async () => {
        assert.equal(await post(ports[name], { type: 'image/png', start: '' }), '415')
      })
    }

    test('a closing client that stops sending still gets its answer', async () => {
      assert.match(await stall(ports.collect), / 413 /)
    })

    test('a form within the limit is not held up', async () => {
      for (const name of ['collect', 'fields', 'fields, served natively'])
        assert.equal(await post(ports[name], URLENCODED, 10), '200')
    })
  })
}
