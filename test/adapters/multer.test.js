// formtap/multer beside multer: where they agree, and each difference in a request that docs/migrating.md lists.
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { buffer } from 'node:stream/consumers'
import { inspect } from 'node:util'
import { gzipSync } from 'node:zlib'
import express5 from 'express'
import express4 from 'express4'
import fc from 'fast-check'
import ours from 'formtap/multer'
import theirs from 'multer'
import { describe, expect, test } from 'vitest'
import { any, file, folder, form, keys, mount, outcome, part, send, TYPE, text } from '../support/multer.js'

const MiB = 2 ** 20
const BIG = Buffer.alloc(MiB, 'large\r\n--')
const OCTETS = '\r\nContent-Type: application/octet-stream'

/** Shows prototypes, gaps and the order of properties. */
const show = (value) => inspect(value, { depth: null })
const limited = (limits) => any({ limits })
const filtered = (fileFilter, limits) => (multer) => multer({ fileFilter, limits }).array('f', 2)
const onlyText = (_req, { originalname }, done) => done(null, originalname.endsWith('.txt'))
const single = (multer) => multer().single('f')
const named = (multer) => multer({ fileFilter: onlyText }).fields([{ name: 'f', maxCount: 2 }, { name: 'g' }])
const piped = any({ streamHandler: (req, parser) => req.pipe(parser), highWaterMark: 1 })

function summary({ error, body, file, files }, multer) {
  if (error instanceof multer.MulterError) return JSON.stringify(error)
  if (error) return error.message ?? error
  const bytes = [file, files && Object.values(files)].flat(2).map((each) => each?.buffer.toString('latin1'))
  return [show({ body, file, files }), bytes]
}

// biome-ignore format: a table
const SAME = [
  ['one file among text', single, form(text('a'), file('f'), text('b', 'é'))],
  ['no file', single, form(text('a'))],
  ['no parts', any(), form()],
  ['large and empty files', any(), form(file('f', 'a', BIG), file('g', 'b', ''), file('f', 'c', BIG))],
  ['files by name', named, form(file('g'), file('f', 'no.exe'), file('f'), file('g', 'b.txt'), file('f'))],
  ['a name whose files are all skipped', named, form(file('f', 'no.exe', BIG), file('g'))],
  ['an untouched input', single, form(file('f', '', '', OCTETS))],
  ['a type with parameters, and none', any(), form(file('f', 'a', 'x', '\r\nContent-Type: Text/X; a=b'), file('f', 'b', 'x', ''))],
  ['folders', any(), form(file('f', 'a/b/c.txt'), file('f', 'C:\\a\\d.txt'))],
  ['preservePath', any({ preservePath: true }), form(file('f', '../b/c.txt'))],
  ['escapes', any(), form(text('a%22%0A'), file('f%22', '50%%0D.txt'))],
  ['filename*', any({ defParamCharset: 'latin1' }), form(text('f', 'x', "; filename*=utf-8''%E2%82%AC"))],
  ['Latin-1 names', any({ defParamCharset: 'latin1' }), form(text('é€', 'é€'), file('f', '€.txt'))],
  ['a streamHandler and no boundary', piped, form(), { 'content-type': 'multipart/form-data' }],
  ['UTF-8 names', any({ defParamCharset: 'utf8' }), form(text('é€', 'é€'), file('f', '€.txt'))],
  ['names that are not UTF-8', any(), form(part(Buffer.from('Content-Disposition: form-data; name="\xe9"; filename="caf\xe9"', 'latin1'), 'x'))],
  ['Latin-1 values', any({ defCharset: 'latin1' }), form(text('a', [0xe9]), text('b', 'é', '\r\nContent-Type: text/plain; charset=utf-8'))],
  ['bytes that are not text', any(), form(text('a', [0xe9]))],
  ["a wrong charset in the request's type", any(), form(text('a', 'é')), { 'content-type': `${TYPE}; charset=ISO-8859-1` }],
  ['another type', single, 'a=1', { 'content-type': 'application/x-www-form-urlencoded' }],
  ['no type', single, 'a=1', { 'content-type': undefined }],
  ['brackets', any(), keys('a[b][c]', 'a[b][d]', 'l[]', 'l[]', 'r', 'r', 'r', 'i[2]', 'i[0][x]', 'i[007]', 'id[123456]')],
  ['keys that collide', any(), keys('a', 'a[b]', 'a', 'a[]', 'l[1]', 'l[x]', 's', 's[0]')],
  ['odd brackets', any(), keys('[a]', 'a[', 'a]', 'a[b]c', 'a[][b]', 'b[[c]', 'c[d][')],
  ['keys of prototypes', any(), keys('__proto__[a]', 'constructor[prototype][a]', 'l[0]', 'l[length]', 'm[0]', 'm[__proto__][a]')],
  ['a full array', limited({ fieldArrayIndexLimit: Infinity }), keys('a[4294967294]', 'a')],
  ['a second file', single, form(file('f'), file('f', 'b.txt'))],
  ['a file under another name', named, form(file('toString'))],
  ['a file for none()', (multer) => multer().none(), form(text('a'), file('f'))],
  ['an empty name', any(), form(text(''))],
  ['no name', any(), form(part('Content-Disposition: form-data', 'x'))],
  ['the default fieldSize', any(), form(text('a', BIG), text('b', `${BIG}x`))],
  ...Object.entries({ fieldNameSize: 7, fieldSize: 3, fields: 2, fileSize: 4, files: 2, parts: 4, fieldNestingDepth: 2, fieldArrayIndexLimit: 5 })
    .flatMap(([name, most]) => [most, most - 1, undefined].map((limit) =>
      [`${name}: ${limit}`, limited({ [name]: limit }), form(text('a[5][b]', 'abc'), file('f'), text('c'), file('g'))])),
  ['a large file over fileSize', limited({ fileSize: MiB - 1 }), form(file('f', 'a', BIG))],
  ['limits by request', limited((req) => ({ files: Number(req.headers.most) })), form(file('f')), { most: '0' }],
  ['bad limits by request', limited(() => ({ files: 0.5 })), form()],
  ['skipped files are not counted or measured', filtered(onlyText, { fileSize: 4 }), form(file('f', 'a', BIG), file('f'), file('f'))],
  ['a filter that answers later', filtered((...args) => setImmediate(onlyText, ...args)), form(file('f', 'a', BIG), file('f'))],
  ['what a filter sees', filtered((req, file, done) => done(new Error(show([req.body, req.files, file])))), form(text('a'), file('f'))],
  ['a filter that errs with a string', filtered((_req, _file, done) => done('no')), form(file('f'))],
  ['a filter that skips and then errs', filtered((_req, _file, done) => [done(null, false), done(new Error('no'))]), form(file('f'))],
  ['a streamHandler', piped, form(text('a'), file('f', 'a', BIG))],
  ['a streamHandler and a refusal', piped, form(text(''), file('f', 'a', BIG))],
  ['a body cut in a file', any(), file('f')],
  ['a body cut in a value', any(), text('a')],
  ['an empty body', any(), ''],
  ['another boundary', any(), 'text'],
  ['no boundary', any(), form(), { 'content-type': 'multipart/form-data; charset=utf-8' }],
  ['a line that is no header', any(), form(part('no header', 'x'))],
  ['huge headers', any(), form(text('a'.repeat(20_000)))],
]

describe.each([
  ['Express 4', express4],
  ['Express 5', express5],
])('as multer on %s', (_, express) => {
  test.each(SAME)('%s', async (_name, make, body, headers = {}) => {
    const run = async (multer) => summary(await outcome(make(multer), body, headers, { express }), multer)
    expect(await run(ours)).toEqual(await run(theirs))
  })

  test.each([
    ['dest', (_multer, dest) => ({ dest })],
    ['flush', (multer, destination) => ({ storage: multer.diskStorage({ destination, flush: true }) })],
    ["multer's engine", (_multer, destination) => ({ storage: theirs.diskStorage({ destination }), fileHwm: 10 })],
    [
      'choosers',
      (multer, path) => ({
        storage: multer.diskStorage({
          destination: (_req, _file, done) => setImmediate(done, null, path),
          filename: (req, { originalname }, done) => done(null, req.body.a + originalname),
        }),
      }),
    ],
  ])('on disk: %s', async (_name, options) => {
    const path = folder()
    const run = async (multer) => {
      const body = form(text('a'), file('f', 'a', BIG), file('f', 'b', ''))
      const { files } = await outcome(multer(options(multer, path)).array('f'), body, {}, { express })
      expect(files.map((each) => fs.readFileSync(each.path, 'latin1'))).toEqual([String(BIG), ''])
      return show(files).replace(/[\da-f]{32}/g, 'random')
    }
    expect(await run(ours)).toBe(await run(theirs))
  })
})

test('random keys give the bodies that multer gives', async () => {
  const servers = [await mount(ours().none()), await mount(theirs().none())]
  const piece = fc.constantFrom('[a]', '[b]', '[0]', '[2]', '[]', '[', ']', 'a', '[length]', '[__proto__]')
  const key = fc.tuple(fc.constantFrom('a', 'b', '['), fc.array(piece, { maxLength: 3 }))
  const property = fc.asyncProperty(fc.array(key), async (pieces) => {
    for (const { port } of servers) await send(port, keys(...pieces.map((each) => each.flat().join(''))))
    const [found, expected] = servers.map(({ calls }) => show(calls.pop().body))
    expect(found).toBe(expected)
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each([[null], ['uploads'], [{ limits: { files: -1 } }], [{ streamHandler: 1 }]])('the options %j', (options) => {
  const thrown = (multer) => {
    try {
      multer(options)
    } catch (error) {
      return error
    }
  }
  expect(thrown(ours)).toBeInstanceOf(TypeError)
  expect(thrown(ours).message).toBe(thrown(theirs).message)
})

test('errors made by hand', () => {
  for (const args of [['STREAM_DESTROYED'], ['LIMIT_FILE_SIZE', 'f', 'a.txt'], ['OTHER']]) {
    expect({ ...new ours.MulterError(...args) }).toEqual({ ...new theirs.MulterError(...args) })
  }
})

test('diskStorage uses the temporary folder by default', async () => {
  const { files } = await outcome(ours({ storage: ours.diskStorage() }).any(), form(file('f')))
  fs.rmSync(files[0].path)
  expect(files[0].destination).toBe(tmpdir())
})

test('a streamHandler gives a body that the platform has read', async () => {
  const upload = ours({ streamHandler: (req, parser) => parser.end(req.rawBody) }).any()
  const before = async (req) => Object.assign(req, { rawBody: await buffer(req) })
  const { body, files } = await outcome(upload, form(text('a'), file('f', 'a', BIG)), {}, { before })
  expect([body.a, files[0].size]).toEqual(['x', MiB])
})

describe('unlike multer', () => {
  const coded = (coding, data) => form(file('f', 'a', data, `\r\nContent-Transfer-Encoding: ${coding}`))
  const name = ({ files }) => files[0]?.originalname
  const status = ({ error }) => error?.status
  const code = ({ error }) => error?.code
  const isList = ({ body }) => [Array.isArray(body.a), Object.keys(body.a)]

  // biome-ignore format: a table
  test.each([
    ['a filename is UTF-8', any(), form(file('f', 'café.txt')), name, 'cafÃ©.txt', 'café.txt'],
    ['fieldNameSize counts characters', limited({ fieldNameSize: 1 }), form(text('é')), code, 'LIMIT_FIELD_KEY', undefined],
    ['a limit of null', limited({ fieldNameSize: null }), form(text('a')), code, 'LIMIT_FIELD_KEY', undefined],
    ['no Content-Disposition', any(), form(part('A: b', 'x')), status, undefined, 400],
    ['a malformed one', any(), form(text('a"b')), status, undefined, 400],
    ['bytes without a filename', any(), form(text('a', 'x', OCTETS)), name, undefined, ''],
    ['an empty filename', any(), form(file('f', '', 'x', OCTETS)), name, undefined, ''],
    ['an untouched input', limited({ files: 0 }), form(file('f', '', '', OCTETS)), code, 'LIMIT_FILE_COUNT', undefined],
    ['%0a', any(), form(file('f', 'a%0a')), name, 'a\n', 'a%0a'],
    ['base64', any(), coded('base64', 'YQ=='), ({ files: [f] }) => `${f.encoding} ${f.buffer}`, 'base64 YQ==', 'binary a'],
    ['quoted-printable', any(), coded('quoted-printable', '=41'), status, undefined, 415],
    ['gzip', any(), gzipSync(form(file('f'))), name, undefined, 'a.txt', { 'content-encoding': 'gzip' }],
    ['an unknown coding', any(), form(), status, undefined, 415, { 'content-encoding': 'other' }],
    ['a huge index', any(), keys('a[1]', 'a[4000000000]'), isList, [true, ['1', '4000000000']], [false, ['1', '4000000000']]],
    ['gaps add up', any(), keys('b[600000]', 'a[600000]'), isList, [true, ['600000']], [false, ['600000']]],
    ['a cut body has a status', any(), text('a'), status, undefined, 400],
  ])('%s', async (_name, make, body, pick, inMulter, here, headers = {}) => {
    expect(pick(await outcome(make(theirs), body, headers))).toEqual(inMulter)
    expect(pick(await outcome(make(ours), body, headers))).toEqual(here)
  })

  test('text has a bound, which limits.fields lifts', async () => {
    const body = form(...Array(220).fill(text(`a${'[b]'.repeat(5000)}`)))
    expect(code(await outcome(ours().none(), body))).toBe('LIMIT_FIELD_COUNT')
    expect(code(await outcome(ours({ limits: { fields: 220 } }).none(), body))).toBeUndefined()
  })

  test('a compressed body has a depth, which fieldNestingDepth changes', async () => {
    const deep = (levels, limits) =>
      outcome(limited(limits)(ours), gzipSync(keys(`a${'[0]'.repeat(levels)}`)), { 'content-encoding': 'gzip' })
    expect([code(await deep(8)), code(await deep(9))]).toEqual([undefined, 'LIMIT_FIELD_NESTING'])
    expect(code(await deep(9, { fieldNestingDepth: 9 }))).toBeUndefined()
  })

  test('an array with a wide gap is as in multer', async () => {
    const body = keys('a[0]', 'a[900]', 'a[]', 'a[5000][40]', 'a[3]')
    expect(show((await outcome(ours().none(), body)).body)).toBe(show((await outcome(theirs().none(), body)).body))
  })

  test('a body that something else has read', async () => {
    expect(code(await outcome(ours().any(), form(), {}, { before: (req) => buffer(req) }))).toBe(
      'ERR_FORM_BODY_CONSUMED',
    )
  })

  test('parsing waits for a filter', async () => {
    const seen = []
    const fileFilter = (req, file, done) => setTimeout(() => [seen.push({ ...req.body }), onlyText(req, file, done)])
    const result = await outcome(ours({ fileFilter }).single('f'), form(file('f', 'a'), text('a'), file('f')))
    expect([result.file.originalname, seen]).toEqual(['a.txt', [{}, { a: 'x' }]])
  })

  test('another charset for names', async () => {
    const head = Buffer.from('Content-Disposition: form-data; name="\xe4\xe0"', 'latin1')
    const body = Buffer.concat([Buffer.from('--B\r\n'), head, Buffer.from('\r\n\r\né\r\n--B--')])
    expect((await outcome(ours({ defParamCharset: 'windows-1251' }).none(), body)).body).toEqual({ да: 'é' })
  })

  test.each([
    ['is used for text that is not UTF-8', {}, '\xe4\xe0', 'да'],
    ['is not used for text that is', {}, '\xc3\xa9', 'é'],
    ['gives way to the options', { defCharset: 'latin1', defParamCharset: 'latin1' }, '\xe4\xe0', 'äà'],
  ])("the Content-Type's charset %s", async (_name, options, sent, read) => {
    const raw = String(form(text('@', '@'), file('@', '@'))).replaceAll('@', sent)
    const headers = { 'content-type': `${TYPE}; charset=windows-1251` }
    const { body, files } = await outcome(ours(options).any(), Buffer.from(raw, 'latin1'), headers)
    expect([body, files[0].fieldname, files[0].originalname]).toEqual([{ [read]: read }, read, read])
  })

  test('req.rawBody is read if a platform has consumed the request', async () => {
    const before = async (req) => Object.assign(req, { rawBody: await buffer(req) })
    const run = (multer) => outcome(multer().any(), form(file('f')), {}, { before })
    expect([(await run(theirs)).error.message, name(await run(ours))]).toEqual(['Unexpected end of form', 'a.txt'])
  })

  test('an unknown charset', () => {
    expect(() => ours({ defCharset: 'utf-16le' })).toThrow('Expected defCharset to be')
  })
})
