// The media example, filled in with each browser. SCREENSHOT names a file for a picture of the refused form.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { startExample } from '../support/examples.js'
import { BROWSERS, ROOT } from './tools.js'

const folder = mkdtempSync(join(tmpdir(), 'formtap-'))
after(() => rmSync(folder, { recursive: true }))

const sample = (type) => join(ROOT, `fixtures/files/sample.${type}`)
function written(name, ...pieces) {
  writeFileSync(join(folder, name), Buffer.concat(pieces))
  return join(folder, name)
}

const TEXT = { 'metadata.title': '"><b>Zoë</b>', 'metadata.year': '2020' }
const GOOD = { avatar: [sample('png')], papers: [sample('pdf'), sample('pdf')], video: [sample('mp4')] }
const FALSE_PNG = written('a.png', Buffer.from('<!doctype html><script>alert(1)</script>'))
// More than the 32 MiB that are read on, so the answer comes while the browser is still sending.
const LARGE_VIDEO = written('large.mp4', readFileSync(sample('mp4')), Buffer.alloc(45e6))

for (const [name, launch] of Object.entries(BROWSERS)) {
  test(`in ${name}, a wrong file shows its message beside its input, and the text stays`, async (context) => {
    const example = await startExample('media.js')
    context.after(example.stop)
    const browser = await launch()
    context.after(() => browser.close())
    const page = await browser.newPage()
    async function submit(files) {
      for (const [key, paths] of Object.entries(files)) await (await page.$(`[name=${key}]`)).uploadFile(...paths)
      await Promise.all([page.waitForNavigation(), page.click('button')])
    }
    async function assertRefused(files, expected) {
      await submit({ ...GOOD, ...files })
      const issues = await page.$$eval('[aria-invalid=true]', (inputs) =>
        inputs.map((input) => [input.name, input.parentElement.nextElementSibling.textContent]),
      )
      const typed = await page.$$eval('input:not([type])', (inputs) => inputs.map(({ name, value }) => [name, value]))
      assert.deepEqual([Object.fromEntries(issues), Object.fromEntries(typed)], [expected, TEXT])
      assert.deepEqual(readdirSync(example.folder), [])
    }

    await page.goto(example.address)
    for (const [key, value] of Object.entries(TEXT)) await page.type(`[name="${key}"]`, value)
    await assertRefused({ papers: [sample('pdf'), sample('docx')] }, { papers: 'Choose only PDFs' })
    await assertRefused({ avatar: [FALSE_PNG], video: [LARGE_VIDEO] }, { avatar: 'Choose a PNG or JPEG' })
    await assertRefused(
      { avatar: [FALSE_PNG], video: [sample('mp3')] },
      { avatar: 'Choose a PNG or JPEG', video: 'Choose an MP4 or WebM' },
    )
    if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT })

    await submit({ avatar: GOOD.avatar, video: [LARGE_VIDEO] })
    const hash = createHash('sha256').update(readFileSync(LARGE_VIDEO)).digest('hex')
    assert.equal(
      await page.$eval('[role=status]', (status) => status.textContent),
      `Saved ${TEXT['metadata.title']}. The video's SHA-256 is ${hash}.`,
    )
    assert.equal(readdirSync(example.folder).length, 2)
  })
}
