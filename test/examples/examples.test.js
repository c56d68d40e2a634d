import { createHash, createHmac, randomBytes } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { encode, encodeMultipart } from 'formtap'
import { expect, onTestFinished, test } from 'vitest'
import worker from '../../examples/worker.js'
import { startExample } from '../support/examples.js'
import { serve } from '../support/servers.js'
import { FORM, readAll } from '../support/tools.js'

async function start(name, env) {
  const example = await startExample(name, env)
  onTestFinished(example.stop)
  const post = (body, headers) => fetch(example.address, { method: 'POST', headers: { ...FORM, ...headers }, body })
  return { ...example, post }
}

test('upload.js saves a file, and leaves none behind when it fails', async () => {
  const { address, folder } = await start('upload.js')
  const photo = Buffer.concat([readFileSync('fixtures/files/sample.jpg'), randomBytes(200_000)])
  const { body, type } = encodeMultipart({ photos: new File([photo], '../out.jpg'), title: 'A day out' })
  const bytes = await readAll(body)
  const post = (body) => fetch(address, { method: 'POST', headers: { 'content-type': type }, body })
  expect((await post(bytes.subarray(0, -10))).status).toBe(400)
  const answerTo = async (old, text) =>
    (await post(Buffer.from(bytes.toString('latin1').replace(old, text), 'latin1'))).text()
  expect(await answerTo('A day out', '')).toBe('Give the photos a title')
  expect(await answerTo('\xff\xd8\xff', '<p>')).toBe('The file is not of a type that is accepted: image/*')
  expect(readdirSync(folder)).toEqual([])
  const { title, photos } = await (await post(bytes)).json()
  expect([title, photos]).toMatchObject(['A day out', [{ filename: 'out.jpg', size: photo.length }]])
  expect(readFileSync(photos[0].savedAs).equals(photo)).toBe(true)
})

test('media.js stores nothing without its token, and takes the metadata as JSON', async () => {
  const { address, folder } = await start('media.js')
  const page = await fetch(address)
  const [cookie] = page.headers.get('set-cookie').split(';')
  const [, token] = /name="token" value="(.+?)"/.exec(await page.text())
  const read = (name) => readFileSync(`fixtures/files/${name}`)
  const [avatar, paper, video] = ['png', 'pdf', 'mp4'].map((type) => new File([read(`sample.${type}`)], 'unlabelled'))
  const metadata = new Blob(['{"title":"A talk","year":2020}'], { type: 'application/json' })
  function post(form, headers = { cookie }) {
    const { body, type } = encodeMultipart({ token, avatar, papers: [paper, paper], video, metadata, ...form })
    return readAll(body).then((body) =>
      fetch(address, { method: 'POST', headers: { ...headers, 'content-type': type }, body }),
    )
  }
  expect((await post({ token: 'forged' })).status).toBe(403)
  expect((await post({}, {})).status).toBe(403)
  expect(await (await post({ papers: Array(6).fill(paper) })).text()).toContain('Choose at most five papers')
  expect(readdirSync(folder)).toEqual([])
  const answer = await (await post()).text()
  expect(answer).toContain('A talk')
  expect(answer).toContain(createHash('sha256').update(read('sample.mp4')).digest('hex'))
  expect(readdirSync(folder)).toHaveLength(4)
})

test('webhook.js takes only the bytes that were signed', async () => {
  const { post } = await start('webhook.js', { SECRET: 'key' })
  const headers = { 'x-signature': createHmac('sha256', 'key').update('t=a+b&u=%7e').digest('hex') }
  expect(await (await post('t=a+b&u=%7e', headers)).json()).toEqual({ t: 'a b', u: '~' })
  expect((await post('t=a+b&u=~', headers)).status).toBe(401)
  expect((await post('t=a+b&u=%7e')).status).toBe(401)
})

test('payment-notification.js posts the exact bytes back', async () => {
  const sent = readFileSync('fixtures/windows-1252.form')
  const port = await serve(async (req, res) =>
    res.end(String(await readAll(req)) === `cmd=_notify-validate&${sent}` ? 'VERIFIED' : 'INVALID'),
  )
  const { post, nextLine } = await start('payment-notification.js', {
    VERIFY_URL: `http://127.0.0.1:${port}`,
  })
  const logged = nextLine()
  expect((await post(sent)).status).toBe(200)
  expect(await logged).toContain('Crème brûlée – “maison”')
  expect((await post('item_name=forged')).status).toBe(403)
})

test('import-rows.js imports 500,000 rows', async () => {
  const { post } = await start('import-rows.js')
  const body = Array.from(
    { length: 500_000 },
    (_, n) => `rows%5B${n}%5D%5Bsku%5D=S${n}&rows%5B${n}%5D%5Bprice%5D=1`,
  ).join('&')
  expect(await (await post(body)).json()).toEqual({ imported: 500_000 })
})

test('redacting-proxy.js forwards all but the card, byte for byte', async () => {
  const port = await serve((req, res) =>
    readAll(req).then(
      (body) => res.end(body),
      () => {},
    ),
  )
  const { post } = await start('redacting-proxy.js', { UPSTREAM: `http://127.0.0.1:${port}` })
  const scan = randomBytes(500_000)
  expect(await (await post(encode({ name: 'é', card: '4111', scan }))).text()).toBe(encode({ name: 'é', scan }))
  expect((await post('k'.repeat(9000))).status).toBe(413)
})

test('worker.js answers with nested data', async () => {
  const send = (body) => worker.fetch(new Request('http://localhost/', { method: 'POST', headers: FORM, body }))
  expect(await (await send('a[0]=x')).json()).toEqual({ a: ['x'] })
  expect((await send('__proto__[a]=1')).status).toBe(400)
})
