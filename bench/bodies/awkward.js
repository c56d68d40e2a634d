// Each case has its usual size, and makes a body of size `n` and the work to time on it.
import { brotliCompressSync, constants, gzipSync } from 'node:zlib'
import { collect, decode, FormError, FormParser, FormParserStream, fields, nest, rows } from 'formtap'
import { cut } from './usual.js'

const FORM = { 'content-type': 'application/x-www-form-urlencoded' }
const limits = { valueBytes: Infinity, fields: Infinity, bodyBytes: Infinity, files: Infinity }
const MiB = 2 ** 20

const filled = (n, pattern) => Buffer.alloc(n, pattern, 'latin1')
const fromKeys = (n, key) => Buffer.from(Array.from({ length: n }, (_, at) => `${key(at)}=1`).join('&'))
const collecting =
  (body, options = { limits }) =>
  async () =>
    (await collect(cut(body, 65_536), options)).get('a')
const value = (n, pattern) => Buffer.concat([Buffer.from('a='), filled(n, pattern)])

const alike = (n, length) => fromKeys(n, (at) => String(at).padStart(length, 'k'))
const using = (body, work) => () => work(body)
const inOneChunk = (body) => new Promise((done) => new FormParser().on('field', () => {}).end(body, done))

function* byteByByte(body) {
  for (let at = 0; at < body.length; at++) yield body.subarray(at, at + 1)
}

function withEveryKey(n, use) {
  const body = fromKeys(n, (at) => `k${at}`)
  return () => {
    const form = decode(body)
    for (const key of form.keys()) use(form, key)
  }
}

function emptyFromFront(body) {
  for (const form = decode(body); form.size > 0; ) form.delete(form.keys().next().value)
}

const deepKeys = (n) => fromKeys(n, (at) => `k${at}${'[1000]'.repeat(32)}`)
const nesting = (body) => () => nest(decode(body))

function refused(work) {
  return () =>
    work().then(
      () => Promise.reject(new Error('It was not refused')),
      (error) => (error instanceof FormError ? { refusal: error.code } : Promise.reject(error)),
    )
}

const inflating = (coding, body) => refused(collecting(body, { headers: { ...FORM, 'content-encoding': coding } }))
const brotli = (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } })

async function drain(iterable) {
  for await (const _ of iterable);
}

const MULTIPART = {
  headers: { 'content-type': 'multipart/form-data; boundary=------------b' },
  multipart: true,
  limits,
}
const head = (rest) => `--------------b\r\nContent-Disposition: form-data; name="a"${rest}\r\n\r\n`
const parts = (...pieces) =>
  using(Buffer.concat([...pieces, '--------------b--'].map((piece) => Buffer.from(piece))), (body) =>
    drain(fields(body, MULTIPART)),
  )
const photos = (n, read) => using(filled(n, 'photo&'), (body) => drain(read(body, { stream: ['photo'] })))
const byReader = (body, options) => new Blob([body]).stream().pipeThrough(new FormParserStream(options)).values()

export const AWKWARD = {
  'empty streamed values, bytes': [60_000, (n) => photos(n, fields)],
  'the same, through a Web reader': [60_000, (n) => photos(n, byReader)],
  'tiny fields through a Web reader, bytes': [200_000, (n) => using(filled(n, 'a&'), (body) => drain(byReader(body)))],
  'one GBK value, bytes': [3 * MiB, (n) => collecting(value(n, '\xB2\xE8'), { limits, charset: 'gbk' })],
  'one Chinese value, bytes': [3 * MiB, (n) => collecting(value(n, '\xE8\x8C\xB6'))],
  'tiny rows, bytes': [MiB, (n) => using(filled(n, 'r[][a]&'), (body) => drain(rows(body, 'r')))],
  'empty files': [20_000, (n) => parts(`${head('; filename="f"')}\r\n`.repeat(n))],
  'heads of 1,500 parameters': [
    100,
    (n) => parts(`${head(Array.from({ length: 1500 }, (_, at) => `;p${at}=""`).join(''))}\r\n`.repeat(n)),
  ],
  'a file of hyphens, bytes': [3 * MiB, (n) => parts(head('; filename="f"'), filled(n, '-'), '\r\n')],
  'a file of padded boundaries, bytes': [
    3 * MiB,
    (n) => parts(head('; filename="f"'), filled(n, `\r\n${'--------------b'.padEnd(200)}x`), 'x\r\n'),
  ],
  'all `&`, bytes': [3 * MiB, (n) => collecting(filled(n, '&'))],
  'all `%`, bytes': [3 * MiB, (n) => collecting(value(n, '%'))],
  'broken UTF-8 in one value, bytes': [3 * MiB, (n) => collecting(value(n, '%C3\xFF'))],
  'broken UTF-8 in every field, bytes': [MiB, (n) => collecting(filled(n, '%FF=%C3&'))],
  'one-byte chunks': [300_000, (n) => using(value(n, 'ab%41'), (body) => collect(byteByByte(body), { limits }))],
  'one chunk of small fields, bytes': [Math.round(25.6 * MiB), (n) => using(filled(n, 'key=a+value&'), inOneChunk)],
  'nearly alike keys of 8 KiB, indexed': [
    400,
    (n) => using(alike(n, 8192), async (body) => (await collect(body)).size),
  ],
  'nearly alike keys of 20 KB, `decode`': [400, (n) => using(alike(n, 20_000), (body) => decode(body).size)],
  'distinct keys, collected': [1_000_000, (n) => collecting(fromKeys(n, (at) => `k${at}`))],
  'reading every key, `decode`': [300_000, (n) => withEveryKey(n, (form, key) => form.getAll(key))],
  'deleting every key, `decode`': [300_000, (n) => withEveryKey(n, (form, key) => form.delete(key))],
  'deleting the first key until none is left': [
    100_000,
    (n) =>
      using(
        fromKeys(n, (at) => `k${at}`),
        emptyFromFront,
      ),
  ],
  'far indices, `nest`': [10_000, (n) => nesting(fromKeys(n, (at) => `k${at}[1000][${4e9 - at}]`))],
  'keys 32 levels deep, `nest`': [1000, (n) => nesting(deepKeys(n))],
  'too many of those keys, `nest`': [32_000, (n) => refused(using(deepKeys(n), async (body) => nest(decode(body))))],
  'gzip of `&`, bytes inflated': [64 * MiB, (n) => inflating('gzip', gzipSync(filled(n, '&')))],
  'brotli of one value, bytes inflated': [64 * MiB, (n) => inflating('br', brotli(value(n, '%')))],
  'too many fields, bytes': [3 * MiB, (n) => refused(collecting(filled(n, 'a&'), { headers: FORM }))],
  'too long a key, bytes': [3 * MiB, (n) => refused(collecting(filled(n, 'k'), {}))],
}
