// The Functions Framework reads and decompresses every body before a function runs, and leaves it in `req.rawBody`.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { request } from 'node:http'
import { json, text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { test } from 'node:test'
import { promisify } from 'node:util'
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { http } from '@google-cloud/functions-framework'
import { getTestServer } from '@google-cloud/functions-framework/testing'
import { load, write } from './project.js'
import { listen, serialize, toFormData } from './requests.js'

write('.', {
  'formtap.mjs': `export * from 'formtap'
    export { urlencoded } from 'formtap/express'
    export { default as multer } from 'formtap/multer'`,
})
const { collect, FormParser, fields, multer, receive, rows, urlencoded } = await load('formtap.mjs')

async function entriesOf(source) {
  const entries = []
  for await (const { key, value, stream } of source) entries.push([key, value ?? (await text(stream))])
  return entries
}

const fromTable = (table = []) => table.map(({ name }, index) => [`items[${index}][name]`, name])
const multipart = true

/** Each gives the form's entries, with a file's text as its value. */
const READERS = {
  collect: async (req) => [...(await collect(req, { multipart }))],
  fields: (req) => entriesOf(fields(req, { multipart })),
  pipe: (req) => entriesOf(req.pipe(new FormParser({ multipart }))),
  pipeline: (req) => pipeline(req, new FormParser({ multipart }), entriesOf),
  async receive(req) {
    const { form, files } = await receive(req)
    return [...form, ...(await Promise.all(files.map(async ({ key, file }) => [key, await file.text()])))]
  },
  async rows(req) {
    const table = []
    for await (const row of rows(req, 'items', { multipart })) table.push(row.value)
    return fromTable(table)
  },
  async express(req, res) {
    await promisify(urlencoded({ extended: true }))(req, res)
    return Buffer.isBuffer(req.body) ? 'left alone' : fromTable(req.body.items)
  },
  async multer(req, res) {
    await promisify(multer().any())(req, res)
    return [...fromTable(req.body.items), ...(req.files ?? []).map((file) => [file.fieldname, String(file.buffer)])]
  },
}
const TAKES_NO_FILES = ['collect', 'rows', 'express']
// multer, too, refuses a multipart body without its closing boundary.
const ON_EMPTY_MULTIPART = { express: 'left alone', multer: { failure: 'ERR_FORM_INVALID_MULTIPART' } }

http('read', (req, res) =>
  READERS[req.path.slice(1)](req, res).then(
    (entries) => res.json(entries),
    (error) => res.json({ failure: error.code ?? error.message }),
  ),
)

const CODINGS = { identity: (bytes) => bytes, gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync }

async function post(url, { body, headers }, coding, isChunked) {
  const bytes = CODINGS[coding](body)
  const framing = isChunked ? { 'transfer-encoding': 'chunked' } : { 'content-length': bytes.length }
  const sending = request(url, { method: 'POST', headers: { ...headers, ...framing, 'content-encoding': coding } })
  const [response] = await once(sending.end(bytes), 'response')
  return json(response)
}

// The second value is longer than a reader takes in one turn.
const TEXT = { 'items[0][name]': 'Zoë', 'items[1][name]': 'x'.repeat(90_000) }

for (const name of Object.keys(READERS)) {
  test(`${name} under the Functions Framework`, { timeout: 30_000 }, async (context) => {
    const url = `${await listen(context, getTestServer('read'))}/${name}`
    const entries = Object.entries(TEXT)
    const cases = [
      [new URLSearchParams(TEXT), entries],
      [new URLSearchParams(), []],
      [toFormData(TEXT), name === 'express' ? 'left alone' : entries],
    ]
    if (!TAKES_NO_FILES.includes(name)) {
      cases.push([toFormData({ ...TEXT, note: new File(['hello'], 'a.txt') }), [...entries, ['note', 'hello']]])
    }
    const emptyMultipart = { body: Buffer.alloc(0), headers: { 'content-type': 'multipart/form-data; boundary=b' } }
    for (const coding of Object.keys(CODINGS)) {
      for (const isChunked of [false, true]) {
        for (const [form, expected] of cases) {
          const answer = await post(url, await serialize(form), coding, isChunked)
          assert.deepEqual(answer, expected, `${coding}, chunked: ${isChunked}, ${JSON.stringify(answer).slice(0, 99)}`)
        }
        assert.deepEqual(await post(url, emptyMultipart, coding, isChunked), ON_EMPTY_MULTIPART[name] ?? [])
      }
    }
  })
}

for (const [coding, compress] of Object.entries(CODINGS).slice(1)) {
  test(`a body that is as long in ${coding} as it is plain`, async (context) => {
    const url = `${await listen(context, getTestServer('read'))}/collect`
    const values = Array.from({ length: 99 }, (_, length) => 'x'.repeat(length))
    const a = values.find((value) => compress(`a=${value}`).length === value.length + 2)
    assert.deepEqual(await post(url, await serialize(new URLSearchParams({ a })), coding, false), [['a', a]])
  })
}
