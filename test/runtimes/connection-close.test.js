// How a connection closes depends on Node's internals, so these tests run on each version.
import { execFile } from 'node:child_process'
import { test } from 'node:test'
import { promisify } from 'node:util'
import { installed, ROOT } from './tools.js'

for (const node of ['node20', 'node22', 'node24', 'node']) {
  test(`a client reads its refusal on a closing connection, on ${node}`, async () => {
    const args = ['node_modules/vitest/vitest.mjs', 'run', 'test/http/connection-close.test.js']
    await promisify(execFile)(installed(`${node}/bin/node`), args, { cwd: ROOT })
  })
}
