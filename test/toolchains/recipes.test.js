// Runs the samples of docs/recipes.md. Each names its file in its first line.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { test } from 'node:test'
import { gzipSync } from 'node:zlib'
import { load, run, tool, write } from './project.js'

const FORM = 'application/x-www-form-urlencoded'

const page = readFileSync(new URL('../../docs/recipes.md', import.meta.url), 'utf8')
const samples = Array.from(page.matchAll(/^```\w+\n(.*?)^```/gms), ([, code]) => [/^\/\/ (.*)/.exec(code)[1], code])
const { 'app.js': app, 'app.test.js': appTest, ...modules } = Object.fromEntries(samples)

write('jest', { 'package.json': {}, 'app.js': app, 'app.test.js': appTest })
write('modules', {
  ...modules,
  'package.json': { type: 'module' },
  'tsconfig.json': {
    compilerOptions: {
      module: 'nodenext',
      strict: true,
      skipLibCheck: true,
      experimentalDecorators: true,
      types: ['node'],
    },
  },
  'app.module.ts': `import { Body, Controller, Module, Post, type RawBodyRequest, Req } from '@nestjs/common'
    @Controller()
    class Echo {
      @Post()
      echo(@Body() body: unknown, @Req() req: RawBodyRequest<object>) {
        return { body, raw: req.rawBody?.toString('latin1') }
      }
    }
    @Module({ controllers: [Echo] })
    export class AppModule {}`,
})
run('modules', tool('tsc'))

test('the page has no sample but those that are run here', () => {
  assert.deepEqual(Object.keys(modules), ['nest-express.ts', 'nest-fastify.ts', 'lambda.ts', 'send.js'])
})

for (const platform of ['express', 'fastify']) {
  test(`NestJS on ${platform}`, async (context) => {
    const nest = await (await load(`modules/nest-${platform}.js`)).createApp()
    nest.useLogger(false)
    await nest.listen(0, '127.0.0.1')
    context.after(() => nest.close())
    const address = await nest.getUrl()
    const post = (type, body, headers) =>
      fetch(address, { method: 'POST', headers: { 'content-type': type, ...headers }, body })
    const echo = async (...request) => (await post(...request)).json()

    // Nest's own parsers do not know Shift_JIS, so this answer is formtap's.
    assert.deepEqual(await echo(`${FORM}; charset=shift_jis`, 'a=%95%5c'), { body: { a: '表' }, raw: 'a=%95%5c' })
    const value = 'x'.repeat(80_000)
    const large = { body: { a: value }, raw: `a=${value}` }
    assert.deepEqual(await echo(FORM, large.raw), large)
    assert.deepEqual(await echo(FORM, gzipSync(large.raw), { 'content-encoding': 'gzip' }), large)
    assert.deepEqual(await echo('application/json', '{"a": 1}'), { body: { a: 1 }, raw: '{"a": 1}' })
    assert.equal((await post(FORM, 'a=%FF')).status, 400)
    assert.equal((await post(FORM, value.repeat(15))).status, 413)
  })
}

test('AWS Lambda', async () => {
  const { handler } = await load('modules/lambda.js')
  const hello = { statusCode: 200, body: '{"greeting":"Hello, Zoë"}' }
  const base64 = (bytes, headers) => handler({ headers, body: bytes.toString('base64'), isBase64Encoded: true })

  assert.deepEqual(await handler({ headers: { 'content-type': FORM }, body: 'name=Zo%C3%AB' }), hello)
  // A REST API keeps the sender's capitals.
  assert.deepEqual(
    await base64(Buffer.from('name=Zoë', 'latin1'), { 'Content-Type': `${FORM}; charset=latin1` }),
    hello,
  )
  assert.deepEqual(await base64(gzipSync('name=Zoë'), { 'content-type': FORM, 'content-encoding': 'gzip' }), hello)
  assert.equal((await handler({ headers: { 'content-type': 'application/json' }, body: '{}' })).statusCode, 415)
})

test('a handler under Jest and supertest', () => {
  assert.equal(JSON.parse(run('jest', tool('jest'), '--json')).numPassedTests, 2)
})

test('a stream sent as a Blob', async (context) => {
  const server = createServer(async (req, res) => res.end(`${req.headers['content-length']} ${await text(req)}`))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  context.after(() => server.close())
  const { send } = await load('modules/send.js')
  const response = await send(`http://127.0.0.1:${server.address().port}`, { note: new Blob(['a b']) })
  assert.equal(await response.text(), '8 note=a+b')
})
