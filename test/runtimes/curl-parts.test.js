// The less usual parts that curl can send, against a real server.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { after, test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { receive } from '../../dist/index.js'

const server = createServer(async (req, res) => {
  const answer = await receive(req).then(
    ({ form, files }) => ({ form, files: files.map(({ key, filename, type, size }) => [key, filename, type, size]) }),
    ({ status, key, reason }) => ({ status, key, reason }),
  )
  res.end(JSON.stringify(answer))
})
await once(server.listen(0, '127.0.0.1'), 'listening')
after(() => server.close())

async function curl(...args) {
  const url = `http://127.0.0.1:${server.address().port}`
  const cwd = fileURLToPath(new URL('../..', import.meta.url))
  return JSON.parse((await promisify(execFile)('curl', ['-sS', '--noproxy', '*', ...args, url], { cwd })).stdout)
}

test('two files in one -F are nested, and refused', async () => {
  const reason = 'The part "docs" is "multipart/mixed", and nested parts are not supported'
  assert.deepEqual(await curl('-F', 'docs=@LICENSE,README.md'), { status: 415, key: 'docs', reason })
})

test('a value with a binary type is a file', async () => {
  const received = await curl('-F', 'shot=x;type=image/png', '-F', 'meta={};type=application/json')
  assert.deepEqual(received, { form: { meta: '{}' }, files: [['shot', '', 'image/png', 1]] })
})
