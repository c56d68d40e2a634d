// The upload example, used with Chromium. SCREENSHOT names a file for a picture of a finished upload.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { after, test } from 'node:test'
import { startExample } from '../support/examples.js'
import { launchChromium } from './tools.js'

const example = await startExample('upload.js')
const browser = await launchChromium()
after(async () => {
  await browser.close()
  example.stop()
})

const JPEG = readFileSync(new URL('../../fixtures/files/sample.jpg', import.meta.url))
const PHOTOS = ['beach.jpg', '<b>日落.jpg'].map((name) => ({
  name,
  mimeType: 'image/jpeg',
  buffer: Buffer.concat([JPEG, randomBytes(3e6)]),
}))

async function send(title, options) {
  const page = await browser.newPage({ viewport: { width: 620, height: 620 }, ...options })
  await page.goto(example.address)
  await page.getByLabel('Title').fill(title)
  await page.getByLabel('Photos').setInputFiles(PHOTOS)
  await page.getByRole('button', { name: 'Upload' }).click()
  return page
}

async function assertSaved(page) {
  const { title, photos } = JSON.parse(await page.getByText('savedAs').innerText())
  assert.deepEqual([title, ...photos.map(({ filename }) => filename)], ['A day out', ...PHOTOS.map(({ name }) => name)])
  for (const [at, { savedAs }] of photos.entries()) assert(readFileSync(savedAs).equals(PHOTOS[at].buffer))
}

test('the files are saved, and the bar fills', async () => {
  const page = await send('A day out')
  await assertSaved(page)
  assert.equal(await page.$eval('progress', (bar) => bar.position), 1)
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT })
})

test('the form works without its script', async () => {
  await assertSaved(await send('A day out', { javaScriptEnabled: false }))
})

test('a refusal is shown, and the form can be sent again', async () => {
  const page = await send(' ')
  await page.getByText('Give the photos a title').waitFor()
  await page.getByLabel('Title').fill('A day out')
  await page.getByRole('button', { name: 'Upload' }).click()
  await assertSaved(page)
})
