// What the built package must do on every runtime. It uses nothing but the language and the Web platform.
import { checksOfCodings } from './core-suite-codings.js'
import { checksOfUploads } from './core-suite-uploads.js'

const FORM = { 'content-type': 'application/x-www-form-urlencoded' }

const bytesOf = (text) => new TextEncoder().encode(text)
const streamOf = (bytes) => new Response(bytes).body
const byteByByte = (text) => Array.from(bytesOf(text), (byte) => Uint8Array.of(byte))
const codeOf = (promise) => promise.then(String, (error) => error.code ?? String(error))

async function hexOf(stream) {
  let hex = ''
  for await (const chunk of stream) for (const byte of chunk) hex += byte.toString(16).padStart(2, '0')
  return hex
}

async function gzip(text) {
  const compressed = streamOf(bytesOf(text)).pipeThrough(new CompressionStream('gzip'))
  return new Uint8Array(await new Response(compressed).arrayBuffer())
}

/** Each check's name, what it should give, and how to get that. */
function checks(formtap) {
  const { collect, decode, decodeBase64, encode, encodeBase64, encodeStream, fields, get, nest } = formtap
  const zipped = { headers: { ...FORM, 'content-encoding': 'gzip' }, limits: { inflateRatio: Infinity } }
  const common = [
    [
      'decode',
      [
        ['a', 'é 🍵'],
        ['a', '\uFEFF%'],
        ['b', '\uFFFD'],
      ],
      () => [...decode('?a=%C3%A9+🍵&b=%E2%82&a=%EF%BB%BF%')],
    ],
    ['long text', 90_000, () => get(`v=${'🍵é'.repeat(30_000)}`, 'v').length],
    [
      'many keys',
      '4999',
      () => decode(Array.from({ length: 5000 }, (_, n) => `k${n}=${n}`).join('&')).getAll('k4999')[0],
    ],
    [
      'charsets',
      ['€', '¥', '똠', 'テ'],
      () =>
        Object.entries({ latin1: '%80', gbk: '%810%846', 'euc-kr': '%8Cc', sjis: '%83e' }).map(([charset, sent]) =>
          get(`v=${sent}`, 'v', { charset }),
        ),
    ],
    ['encode', 'a+b=%C3%A9%EF%BF%BD~&n=1', () => encode({ 'a b': 'é\ud800~', n: 1 })],
    ['nest', { a: [{ b: '1' }], c: { 1000: '2' } }, () => nest(decode('a[0][b]=1&c[1000]=2'))],
    ['byte by byte', 'a=%C3%A9&b=', async () => String(await collect(byteByByte('a=%c3%a9&b')))],
    [
      'a Request',
      'Zoë',
      async () =>
        (await collect(new Request('http://localhost/', { method: 'POST', headers: FORM, body: 'n=Zo%C3%AB' }))).get(
          'n',
        ),
    ],
    [
      'rows',
      [
        [
          { index: '0', value: { n: '1' } },
          { index: '7', value: { n: '2' } },
        ],
        'end=yes',
      ],
      async () => {
        const table = formtap.rows(byteByByte('r[0][n]=1&r[7][n]=2&end=yes'), 'r')
        const seen = []
        for await (const { index, value } of table) seen.push({ index, value })
        return [seen, String(table.rest)]
      },
    ],
    ['a limit', 'ERR_FORM_TOO_MANY_FIELDS', () => codeOf(collect(['a&b'], { limits: { fields: 1 } }))],
    ['strict text', 'ERR_FORM_INVALID_TEXT', () => codeOf(collect(['n=Jos%E9'], { headers: FORM }))],
    ['gzip', 6e6, async () => (await collect([await gzip(`v=${'x'.repeat(6e6)}`)], zipped)).get('v').length],
    [
      'cut gzip',
      'ERR_FORM_INVALID_COMPRESSION',
      async () => codeOf(collect([(await gzip('a=1')).slice(0, -3)], zipped)),
    ],
    [
      'a streamed value',
      ['title', '00ff10'],
      async () => {
        const seen = []
        const body = encodeStream({ title: 't', file: encodeBase64(new Blob([Uint8Array.of(0, 255, 16)])) })
        for await (const { key, stream } of fields(body, { stream: ['file'] }))
          seen.push(stream ? await hexOf(decodeBase64(stream)) : key)
        return seen
      },
    ],
    [
      'FormParserStream',
      [
        { key: 'a', value: '1' },
        { key: 'b', value: '' },
      ],
      async () => {
        const seen = []
        const sink = new WritableStream({ write: (field) => void seen.push(field) })
        await streamOf(bytesOf('a=1&b')).pipeThrough(new formtap.FormParserStream()).pipeTo(sink)
        return seen
      },
    ],
    [
      'FormParserStream, collected',
      'a=1',
      async () => String(await collect(streamOf(bytesOf('a=1')).pipeThrough(new formtap.FormParserStream()))),
    ],
  ]
  if (!formtap.FormParser) return common
  const body = 'k=v&'.repeat(50_000)
  return [
    ...common,
    [
      'FormParser events',
      50_000,
      () =>
        new Promise((resolve, reject) => {
          let count = 0
          new formtap.FormParser()
            .on('field', () => count++)
            .on('error', reject)
            .on('close', () => resolve(count))
            .end(body)
        }),
    ],
    ['FormParser objects', 50_000, async () => (await collect(new formtap.FormParser().end(body))).getAll('k').length],
  ]
}

/** `{ passed, failures }`. A runtime with a file system gives checks of its own. */
export async function runCoreSuite(formtap, own = []) {
  const failures = []
  const all = [...checks(formtap), ...checksOfUploads(formtap), ...checksOfCodings(formtap), ...own]
  for (const [name, expected, get] of all) {
    const actual = await (async () => get())().catch((error) => `${error} ${error.stack}`)
    if (JSON.stringify(actual) !== JSON.stringify(expected)) failures.push({ name, expected, actual })
  }
  return { passed: all.length - failures.length, failures }
}
