// Inputs that could cost far more than their size. Memory and turns of the event loop are counted, never time.
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { gzipSync } from 'node:zlib'
import { collect, receive, rows } from 'formtap'
import multer from 'formtap/multer'
import { expect, test } from 'vitest'
import { file, form, keys, outcome, part, TYPE } from '../support/multer.js'
import { FORM, gather, turnsDuring } from '../support/tools.js'

setFlagsFromString('--expose-gc')
const gc = runInNewContext('gc')
const headers = { 'content-type': TYPE }

/** The result, and how many megabytes it keeps alive. */
async function weigh(make) {
  gc()
  const before = process.memoryUsage().heapUsed
  const result = await make()
  gc()
  return { result, megabytes: (process.memoryUsage().heapUsed - before) / 1e6 }
}

test.each(['', '; filename="a rather long filename"'])('a name does not keep its head alive (%s)', async (more) => {
  const head = (n) =>
    `Content-Disposition: form-data; name="a rather long name ${n}"${more}\r\n` +
    `Content-Type: text/plain\r\nX-Padding: ${'x'.repeat(16_000)}`
  const body = form(...Array.from({ length: 1000 }, (_, n) => part(head(n), '1')))
  // A file's record keeps its head, for `headers`, so only its enumerable members are kept here.
  const { result, megabytes } = await weigh(async () => {
    const upload = await receive([body], { headers })
    return [...upload.form, ...upload.files.map(({ file, ...names }) => names)]
  })
  expect(result).toHaveLength(1000)
  expect(megabytes).toBeLessThan(5)
})

test("the gaps before multer's indices take no memory", async () => {
  const body = keys(...Array.from({ length: 3000 }, (_, n) => `a${n}${'[1000]'.repeat(8)}`))
  const { result, megabytes } = await weigh(() => outcome(multer().none(), body))
  expect(Object.keys(result.body)).toHaveLength(3000)
  expect(megabytes).toBeLessThan(20)
})

test('a compressed body may have 100 files, unless the limit is set', async () => {
  const gzipped = { 'content-encoding': 'gzip' }
  const body = (count) => gzipSync(form(...Array(count).fill(file('f'))))
  const read = (count, limits) => receive([body(count)], { headers: { ...headers, ...gzipped }, limits })
  expect((await read(100)).files).toHaveLength(100)
  await expect(read(101)).rejects.toMatchObject({ option: 'limits.files' })
  expect((await read(101, { files: 101 })).files).toHaveLength(101)
  expect((await outcome(multer().any(), body(101), gzipped)).error.code).toBe('LIMIT_FILE_COUNT')
})

test('a row may have 10,000 containers, unless that is set', async () => {
  const read = (count, options) => gather(rows(['r[0][][a]&'.repeat(count)], 'r', options))
  expect((await read(10_000)).error).toBeUndefined()
  expect((await read(10_001)).error).toMatchObject({ code: 'ERR_FORM_TOO_MANY_FIELDS' })
  expect((await read(10_001, { containers: Infinity })).error).toBeUndefined()
})

test('deep rows let the event loop turn', async () => {
  const body = `r[]${'[a]'.repeat(30)}&`.repeat(3000)
  expect(await turnsDuring(() => gather(rows([body], 'r')))).toBeGreaterThan(20)
})

test('so does a legacy charset', async () => {
  const body = Buffer.alloc(1e6, '\x84\x31\xa4\x36', 'latin1').fill('a=', 0, 4)
  const typed = { 'content-type': `${FORM['content-type']}; charset=gb18030` }
  expect(await turnsDuring(() => collect([body], { headers: typed }))).toBeGreaterThan(10)
})

test("so does the removal of multer's files", async () => {
  let [removed, sinceTurn, most] = [0, 0, 0]
  const reset = () => {
    sinceTurn = 0
  }
  const storage = {
    _handleFile: (_req, { stream }, done) => stream.on('end', done).resume(),
    _removeFile(_req, _file, done) {
      if (sinceTurn++ === 0) setImmediate(reset)
      most = Math.max(most, sinceTurn)
      removed++
      done()
    },
  }
  await outcome(multer({ storage, limits: { files: 3000 } }).any(), form(...Array(3001).fill(file('f'))))
  expect(removed).toBe(3000)
  expect(most).toBeLessThan(600)
})
