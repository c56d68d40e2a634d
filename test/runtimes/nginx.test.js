// nginx answers 502 if a server closes the connection while nginx is still passing the body on.
// It is found through NGINX, on the PATH, or in /usr/sbin.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import multer from '../../dist/adapters/multer/index.js'
import { receive } from '../../dist/index.js'
import { inExpress, inFastify, LIMIT, statusOf } from '../support/refusing-servers.js'

const TRIES = 20
const BODY = Buffer.concat([
  Buffer.from('--edge\r\nContent-Disposition: form-data; name="photo"; filename="a.png"\r\n\r\n'),
  Buffer.alloc(20_000_000, 'x'),
  Buffer.from('\r\n--edge--\r\n'),
])

/** Each makes a request listener that calls `receive` with these options. */
const HOSTS = {
  'a bare server': (options) => async (req, res) => {
    res.statusCode = await statusOf(receive(req, options))
    res.end('answer')
  },
  Express: (options) => inExpress((req, _res, next) => receive(req, options).then(() => next(), next)),
  Fastify: (options) =>
    inFastify({ bodyLimit: 2 * BODY.length, config: { formStream: { multipart: true } } }, ({ raw }) =>
      receive(raw, options).then(() => 'answer'),
    ),
}

/** The options of `receive` that refuse the body, and the status that they give. */
const REFUSALS = [
  ['files', { limits: { bodyBytes: 2 * BODY.length }, files: { photo: { maxBytes: LIMIT } } }, 422],
  ['limits.bodyBytes', { limits: { bodyBytes: LIMIT } }, 413],
  ['limits.fileBytes', { limits: { bodyBytes: 2 * BODY.length, fileBytes: LIMIT } }, 413],
]

const CASES = [
  ...Object.entries(HOSTS).flatMap(([host, listenerFor]) =>
    REFUSALS.map(([rule, options, status]) => [`receive with ${rule}, on ${host}`, () => listenerFor(options), status]),
  ),
  ['formtap/multer', () => inExpress(multer({ limits: { fileSize: LIMIT } }).any()), 413],
]

const PROXIES = ['on', 'off'].flatMap((buffering) => ['1.0', '1.1'].map((version) => ({ buffering, version })))

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server.address().port
}

/** nginx cannot be asked to choose a port. */
async function freePort() {
  const server = createServer()
  const port = await listen(server)
  await once(server.close(), 'close')
  return port
}

/** Starts nginx for the rest of a test, and gives its port. It writes nothing outside its own folder. */
async function startNginx(context, upstreamPort, { buffering, version }) {
  const folder = mkdtempSync(join(tmpdir(), 'formtap-'))
  const port = await freePort()
  // Under root, the worker would run as `nobody`, who cannot write to the folder.
  const config = `${process.getuid() === 0 ? `user ${userInfo().username};` : ''}
    daemon off;
    pid nginx.pid;
    events {}
    http {
      access_log off;
      ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`).join(' ')}
      server {
        listen 127.0.0.1:${port};
        client_max_body_size 0;
        location / {
          proxy_pass http://127.0.0.1:${upstreamPort};
          proxy_request_buffering ${buffering};
          proxy_http_version ${version};
        }
      }
    }`
  writeFileSync(join(folder, 'nginx.conf'), config)
  const nginx = spawn(process.env.NGINX ?? 'nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const closed = new Promise((resolve) => nginx.on('close', resolve))
  context.after(async () => {
    nginx.kill()
    await closed
    rmSync(folder, { recursive: true })
  })
  await once(nginx, 'spawn')
  // nginx writes this file once it is listening.
  while (!existsSync(join(folder, 'nginx.pid'))) {
    assert.equal(nginx.exitCode, null, 'nginx did not start')
    await setTimeout(10)
  }
  return port
}

/** Gives the status of the answer to an upload. */
async function upload(port) {
  const headers = { 'content-type': 'multipart/form-data; boundary=edge', connection: 'keep-alive' }
  const client = request({ host: '127.0.0.1', port, method: 'POST', headers, agent: false }).end(BODY)
  const [response] = await once(client, 'response')
  await once(response.resume(), 'end')
  client.destroy()
  return response.statusCode
}

for (const [name, makeListener, status] of CASES) {
  for (const proxy of PROXIES) {
    test(`${name}: request buffering ${proxy.buffering}, HTTP/${proxy.version}`, {
      timeout: 120_000,
    }, async (context) => {
      const server = createServer(await makeListener())
      context.after(() => server.close())
      const port = await startNginx(context, await listen(server), proxy)
      const statuses = []
      while (statuses.length < TRIES) statuses.push(await upload(port))
      assert.deepEqual(statuses, Array(TRIES).fill(status))
    })
  }
}
