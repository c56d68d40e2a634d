import assert from 'node:assert/strict'
import { test } from 'node:test'
import { run, tool, write } from './project.js'

const CASES = `
  test('whole texts, in a legacy charset too', () => {
    expect(formtap.get('a=%95%5C', 'a', { charset: 'shift_jis' })).toBe('表')
    expect(formtap.encode({ a: 'é' })).toBe('a=%C3%A9')
  })
  test('FormParser, on a body long enough to let the event loop turn', async () => {
    const parser = new formtap.FormParser()
    const form = formtap.collect(parser)
    parser.end(Buffer.from('a=' + 'x'.repeat(2e6)))
    expect((await form).get('a')).toHaveLength(2e6)
  })
  test('Web streams', async () => {
    const parsed = formtap.encodeStream({ a: 'é' }).pipeThrough(new formtap.FormParserStream())
    expect((await formtap.collect(parsed)).get('a')).toBe('é')
  })
  test('a compressed body', async () => {
    const headers = { 'content-type': 'application/x-www-form-urlencoded', 'content-encoding': 'gzip' }
    expect((await formtap.collect(gzipSync('a=1'), { headers })).get('a')).toBe('1')
  })
  test('one FormError for all entries', () => {
    expect(() => web.decode('a&b', { limits: { fields: 1 } })).toThrow(formtap.FormError)
  })`

const REQUIRES = `const formtap = require('formtap'), web = require('formtap/web'), { gzipSync } = require('node:zlib')`
const IMPORTS = `import * as formtap from 'formtap'; import * as web from 'formtap/web'; import { gzipSync } from 'zlib'`

const FASTIFY = `
  const request = require('supertest')
  test('the Fastify plugin', async () => {
    const app = Fastify().register(plugin).post('/', async ({ body }) => body)
    await app.ready()
    await request(app.server).post('/').send('a=1').expect(200, { a: '1' })
  })`

function passedIn(folder, files, ...flags) {
  write(folder, { 'package.json': {}, ...files })
  return JSON.parse(run(folder, tool('jest'), '--json', ...flags)).numPassedTests
}

test('Jest, unconfigured', () => {
  const source = `${REQUIRES}, Fastify = require('fastify'), plugin = require('formtap/fastify')${CASES}${FASTIFY}`
  assert.equal(passedIn('plain', { 'a.test.js': source }), 6)
})

test("Jest's jsdom environment", () => {
  assert.equal(passedIn('jsdom', { 'a.test.js': REQUIRES + CASES }, '--env=jsdom'), 5)
})

test('ts-jest, with no tsconfig.json', () => {
  const source = `${IMPORTS}; import Fastify from 'fastify'; import plugin from 'formtap/fastify'${CASES}${FASTIFY}`
  assert.equal(passedIn('typed', { 'a.test.ts': source }, '--preset=ts-jest'), 6)
})
