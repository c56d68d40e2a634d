// Runs the core suite on both entry points, in a runtime that has Node's modules, and prints the results.
import { once } from 'node:events'
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as formtap from 'formtap'
import * as web from 'formtap/web'
import { runCoreSuite } from './core-suite.js'

const directory = mkdtempSync(join(tmpdir(), 'formtap-'))

async function store(req) {
  const upload = await formtap.receive(req, { store: { directory }, limits: { fileBytes: 3e6 } })
  const { savedAs, file } = upload.file('doc')
  const lengths = [readFileSync(savedAs).length, file.size, (await file.text()).length]
  const seen = [upload.form.get('title'), file.name, file.type, statSync(savedAs).mode & 0o777, ...lengths]
  seen.push(await file.slice(-5).slice(1, 3).text())
  await upload.discard()
  // A File that could still be read would be a copy in memory.
  return [
    ...seen,
    await upload
      .file('first')
      .file.text()
      .catch(() => 'gone'),
  ]
}

const server = createServer(async (req, res) => {
  const reading = req.url === '/store' ? store(req) : formtap.collect(req)
  res.end(await reading.then(String, (error) => error.code ?? String(error)))
})
await once(server.listen(0, '127.0.0.1'), 'listening')
const post = async (body, path = '') =>
  (await fetch(`http://127.0.0.1:${server.address().port}/${path}`, { method: 'POST', body })).text()
const served = [await post(new URLSearchParams({ a: 'é' })), await post('plain text')]

async function upload(size) {
  const body = new FormData()
  body.append('first', new File(['1'], 'first'))
  body.append('doc', new File(['x'.repeat(size)], 'é.png', { type: 'image/png' }))
  body.append('title', 'T')
  return [await post(body, 'store'), readdirSync(directory)]
}

const storing = [
  ['a directory', [`T,é.png,image/png,${0o600},3000000,3000000,3000000,xx,gone`, []], () => upload(3e6)],
  ['a directory, with a file too large', ['ERR_FORM_FILE_TOO_LARGE', []], () => upload(3e6 + 1)],
]

console.log(JSON.stringify({ served, suites: [await runCoreSuite(formtap, storing), await runCoreSuite(web)] }))
rmSync(directory, { recursive: true })
process.exit()
