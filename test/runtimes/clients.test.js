// Real clients: Chromium, found through CHROMIUM or on the PATH, and curl.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { after, test } from 'node:test'
import { promisify } from 'node:util'
import { collect } from '../../dist/index.js'
import { startExample } from '../support/examples.js'
import { assertPassed, bundle, launchChromium } from './tools.js'

const FORM = `<form method="post"><input type="hidden" name="_charset_"><input name="name"><textarea name="note"></textarea>
  <input type="checkbox" name="tag" value="a&amp;b"><input type="checkbox" name="tag" value="no">
  <input type="checkbox" name="tag" value="1+1=2"><button>Send</button></form>`

const server = createServer(async (req, res) => {
  if (req.method !== 'POST') return res.setHeader('content-type', `text/html; charset=${req.url.slice(1)}`).end(FORM)
  const form = await collect(req, { charsetField: '_charset_' }).catch((error) => error.message)
  res.setHeader('content-type', 'text/plain; charset=utf-8').end(JSON.stringify(form))
})
await once(server.listen(0, '127.0.0.1'), 'listening')
const address = `http://127.0.0.1:${server.address().port}`

const browser = await launchChromium()
after(async () => {
  await browser.close()
  server.close()
})

async function open(url) {
  const page = await browser.newPage()
  await page.goto(url)
  return page
}

test('Chromium passes the core suite', async () => {
  const page = await open(`${address}/utf-8`)
  const source = `import * as formtap from 'formtap/web'
    import { runCoreSuite } from './test/support/core-suite.js'
    globalThis.result = runCoreSuite(formtap)`
  await page.addScriptTag({ content: await bundle(source, { format: 'iife' }) })
  assertPassed(await page.evaluate('result'))
})

for (const [charset, name] of [
  ['UTF-8', 'Zoë 🍵 100% شیراز'],
  ['Shift_JIS', '表示 ソ テスト'],
]) {
  test(`the server gets what was typed in a page in ${charset}`, async () => {
    const page = await open(`${address}/${charset}`)
    await page.fill('[name=name]', name)
    await page.fill('textarea', 'one\n\ntwo & three')
    for (const box of [0, 2]) await page.locator('[type=checkbox]').nth(box).check()
    await page.click('button')
    const received = JSON.parse(await page.innerText('pre'))
    assert.deepEqual(received, {
      _charset_: charset,
      name,
      note: 'one\r\n\r\ntwo & three',
      tag: ['a&b', '1+1=2'],
    })
  })
}

test('the upload example takes a file from its page', async (context) => {
  const example = await startExample('upload.js')
  context.after(example.stop)
  const buffer = randomBytes(3e6)
  const page = await open(example.address)
  await page.setInputFiles('[type=file]', { name: 'photo.jpg', mimeType: 'image/jpeg', buffer })
  await page.click('button')
  const { photo } = JSON.parse(await page.innerText('pre'))
  assert(readFileSync(photo).equals(buffer))
})

test('the server gets what curl was given', async () => {
  const args = [
    '-sS',
    '--noproxy',
    '*',
    '--data-urlencode',
    'q=50% & é+🍵',
    '--data-urlencode',
    'note=a\nb',
    '-d',
    'raw=café',
    address,
  ]
  const { stdout } = await promisify(execFile)('curl', args)
  assert.deepEqual(JSON.parse(stdout), { q: '50% & é+🍵', note: 'a\nb', raw: 'café' })
})
