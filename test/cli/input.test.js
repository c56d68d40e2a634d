import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { bytes, done, outcome, read, records, refused } from '../support/cli.js'
import { cutInto } from '../support/tools.js'

const FORM = 'q=t%C3%A9&n=2'
const TYPE = 'Content-Type: application/x-www-form-urlencoded'
const CHUNKED = 'Transfer-Encoding: chunked'
const post = (headers, body, end = '\r\n') => bytes(['POST /save?x=1 HTTP/1.1', ...headers, '', ''].join(end), body)
const counted = (body, headers = [TYPE], end = undefined) =>
  post([...headers, `Content-Length: ${body.length}`], body, end)
const inChunks = (body, end = '\r\n') =>
  bytes(...cutInto(body, [11]).flatMap((chunk) => [`${chunk.length.toString(16)};x=1${end}`, chunk, end]), `0${end}`)

test.each(
  Object.entries({
    'an address': `https://shop.example/find?${FORM}#top?z=1\n`,
    'an address with = in its path': ` HTTP://shop.example/a=b&c?${FORM} \r\n`,
    'an address without a scheme': `localhost:3000/find?${FORM}`,
    'an address in quotes': `'https://shop.example/?${FORM}'\n`,
    'an address in angle brackets': `<https://shop.example/?${FORM}>`,
    'an address in a header': `Location: https://shop.example/?${FORM}\r\n`,
    'an address without a scheme in quotes': `'shop.example/find?${FORM}'`,
    'a path in quotes': `'/find?${FORM}'\n`,
    'a path in angle brackets': `</find?${FORM}>`,
    'a path in a header': `Location: /find?${FORM}\r\n`,
    'an address in a header and brackets': `Link: <https://shop.example/?${FORM}>; rel="next"`,
    'a path': `\uFEFF/find?${FORM}`,
    'a path with a parameter': `/cart;session=7?${FORM}`,
    'a line of an access log': `::1 - - [01/Jan/2027:10:00:00 +0000] "GET /?${FORM} HTTP/1.1" 200 5 "http://a/?b=c"`,
    'a body after empty lines': `\n\r\n${FORM}`,
    'a GET': `GET /find?${FORM} HTTP/1.1\r\nHost: a\r\n${TYPE}\r\n\r\n`,
    'a GET without its empty line': `GET http://a.example/?${FORM}#x HTTP/2\nhost: a`,
    'a POST with only a query': `POST /?${FORM} HTTP/1.1\n${TYPE}\nContent-Length: 0\n\n`,
    'a POST': counted(FORM),
    'a POST with LF and a final newline': bytes(counted(FORM, [TYPE], '\n'), '\n'),
    'a POST written by hand': `POST https://a.example/\n${TYPE}\n\n${FORM}\n`,
    'folded and repeated headers': counted(FORM, [`${TYPE};`, '\tcharset=utf-8', 'content-length:13']),
    'a charset': counted('q=t%E9&n=2', [`${TYPE}; charset=ISO-8859-1`]),
    chunks: post([TYPE, CHUNKED, 'Content-Length: 99'], bytes(inChunks(FORM), 'Expires: never\r\n\r\n\n')),
    'chunks with LF': post([TYPE, CHUNKED], inChunks(FORM, '\n'), '\n'),
    'gzip in chunks': post([TYPE, CHUNKED, 'Content-Encoding: gzip'], inChunks(gzipSync(FORM))),
    deflate: bytes(counted(deflateSync(FORM), [TYPE, 'Content-Encoding: deflate']), '\r\n'),
    'br without a length': post([TYPE, 'Content-Encoding: br'], brotliCompressSync(FORM)),
    'a gzipped body': gzipSync(`\uFEFF${FORM}\n`),
    'a gzipped request': gzipSync(counted(FORM)),
  }),
)('reads %s', async (_, input) => {
  expect(await read('decode', input)).toEqual(done(records({ key: 'q', value: 'té' }, { key: 'n', value: '2' })))
  expect(await outcome('get n', [bytes(input)])).toEqual(done('2'))
})

test.each([
  ['next=/find?q=1#top', { next: '/find?q=1#top' }],
  ['url=https://a.example/?q=1', { url: 'https://a.example/?q=1' }],
  ['/name=Ann&/ok=yes?', { '/name': 'Ann', '/ok': 'yes?' }],
  ['user.admin?=1', { 'user.admin?': '1' }],
  ['[0].name=Ann&[]=1', { '[0].name': 'Ann', '[]': '1' }],
  ['{id}={"a":1}', { '{id}': '{"a":1}' }],
  ['GET=/a HTTP/1.1', { GET: '/a HTTP/1.1' }],
  ['https://a.example/#/find?q=1', {}],
  ['/find', {}],
  ['::1 - - [01/Jan/2027:10:00:00 +0000] "-" 400 0 "http://a/?b=c"\n', {}],
])('%j holds %j', async (input, form) => {
  expect(await read('decode --json', input)).toEqual(done(records(form)))
})

test.each([
  ['{"q":"a=b"}', /is JSON.*--raw/],
  ["curl 'https://a.example/?q=1' --data-raw 'a=1'", /curl command/],
  ['\uFEFF [\n  {\n    "q": 1\n  }\n]\n', /is JSON/],
  ['[1, 2]', /is JSON/],
  ['[]\n', /is JSON/],
  ['"q=1"', /is JSON/],
  ["'q=1&n=2'\n", /starts with a quote.*--raw/],
  ["b'q=1&n=2'\n", /starts with a quote/],
  [String.raw`--x\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--x--`, /in place of its line ends/],
  [counted('{"q":1}'), /is JSON/],
  ['q=1&n=2\nq=3&n=4\n', /several lines.*--lines.*--raw/],
  ['q=1\rn=2', /several lines/],
  ['q=1\r\n&n=2', /several lines/],
  ['/a?q=1#top\n/b?q=2', /several lines/],
  ['/a\n/b?q=2', /several lines/],
  [`q=${'f'.repeat(64)}\nid=&n=2`, /several lines/],
  [post([TYPE], 'q=1\nq=2'), /several lines/],
  ['GET /?q=1 HTTP/1.1\nGET /?q=2 HTTP/1.1', /byte 19.*not a header.*--lines/],
  [bytes(counted(FORM), '&more=1'), /goes on after its Content-Length of 13/],
  [post([TYPE, 'Content-Length: 0'], FORM), /goes on after its Content-Length of 0/],
  [post([TYPE, 'Content-Length: 13', 'Content-Length: 3'], FORM), /Content-Length "13, 3" is not a number/],
  [post([TYPE, CHUNKED], `${FORM}\n`), /chunks do not fit/],
  [post([TYPE, 'Transfer-Encoding: \x1b[2J'], FORM), /Transfer-Encoding "\\u001b\[2j"/],
  [post([TYPE], ''), /cut off before its body/],
  [counted(FORM, ['Content-Type: text/plain']), /"text\/plain"/],
  [counted(FORM, [TYPE, 'Content-Encoding: gzip']), /valid gzip/],
  [gzipSync(FORM).subarray(0, -4), /not whole, valid gzip/],
  [post([`Cookie: ${'c'.repeat(2 ** 20)}`], ''), /line or headers of 1048576 bytes/],
  [post(Array(1100).fill(`Cookie: ${'c'.repeat(1000)}`), ''), /line or headers of 1048576 bytes/],
])('refuses case %# before it prints anything', async (input, cause) => {
  expect(await read('decode', input)).toEqual(refused(cause))
  expect(await outcome('get q', [bytes(input)])).toEqual(refused(cause))
})

describe('a saved request', () => {
  test.each([
    [counted(FORM), 0],
    [post([TYPE, CHUNKED], inChunks(FORM)), 0],
    [counted(gzipSync(FORM), [TYPE, 'Content-Encoding: gzip']), 0],
    [bytes(`GET /?${FORM} HTTP/1.1`), 2],
  ])('that is cut is never a shorter form, case %#', async (request, spare) => {
    for (let end = 'POST /s'.length; end < request.length - spare; end++) {
      expect(await outcome('decode', [request.subarray(0, end)])).toEqual(refused(/cut off/))
    }
  })

  test('keeps the line ends that its length counts', async () => {
    expect(await read('get q', counted('q=a\nb\n'))).toEqual(done('a\nb\n'))
  })

  test('gives way to --charset', async () => {
    const request = counted('q=%E9', [`${TYPE}; charset="utf-8"`])
    expect(await read('decode', request)).toEqual(refused(/byte 2 of the body.*--charset/))
    expect(await read('decode --json --charset latin1', request)).toEqual(done('{"q":"é"}\n'))
  })

  test('has none of the limits of a server', async () => {
    const request = counted(gzipSync(`${'k'.repeat(9000)}=${'v'.repeat(2 ** 25)}&q=1`), [
      TYPE,
      'Content-Encoding: gzip',
    ])
    expect(await outcome('decode --json --only q', [request])).toEqual(done('{"q":"1"}\n'))
  })
})

test.each([
  ['decode', '/find?q=%FF', 'byte 8'],
  ['decode', 'GET /find?q=%FF HTTP/1.1\n', 'byte 12'],
  ['decode --lines', '\n/find?q=%FF', 'line 2, byte 8'],
])('%s of %j finds the fault at %s', async (command, input, place) => {
  expect(await read(command, input)).toEqual(refused(`^formtap: ${place}: `))
})

describe('a fault far into the input', () => {
  const start = `a=1&b=${'x'.repeat(70_000)}&c=cut`

  test.each([
    [`${start}\nd=4`, /several lines/],
    [counted(`${start}!`).subarray(0, -1), /cut off after 70012 of the 70013 bytes/],
  ])('comes after the whole fields before it, case %#', async (input, cause) => {
    expect(await read('decode --only a --only c', input)).toEqual(refused(cause, records({ key: 'a', value: '1' })))
    expect(await read('get a', input)).toEqual(done('1'))
    expect((await outcome('get c', [bytes(input)])).err).toMatch(cause)
  })
})

describe('wrapped base64', () => {
  const wrap = (text, width, end) => cutInto(text, [width]).join(end)

  test.each([
    [76, '\n', 115, '\n&n=2'],
    [64, '\r\n', 98, '\r\n&n=2'],
    [60, '\n', 135, '&n=2\n'],
    [76, '\n', 100_000, '\n'],
  ])('at %i columns is one value', async (width, end, length, rest) => {
    const text = 'tea '.repeat(length).slice(0, length)
    const value = wrap(btoa(text), width, end)
    expect(await read('get f --base64', `f=${value}${rest}`)).toEqual(done(text))
    const { out } = await read('decode --json', `f=${value}${rest}`)
    expect(JSON.parse(out).f.trimEnd()).toBe(value)
  })

  test('may be escaped but for its line ends', async () => {
    expect(await read('get f', `f=${'%2B'.repeat(76)}\n%2FA%3D%3D`)).toEqual(done(`${'+'.repeat(76)}\n/A==`))
  })

  test('may have any width under --base64, which still refuses a log', async () => {
    expect(await read('get f --base64', 'f=aGV\nsbG\n8=\n&n=2')).toEqual(done('hello'))
    expect(await read('get f --base64', 'f=aGk=\nf=aGk=')).toEqual(refused(/several lines/))
  })
})

describe('--lines', () => {
  const log = '\uFEFFq=1&q=2 \r\n\r\nhttps://a.example/?n=3#q=0\rGET /none HTTP/1.1\nGET /?q=a%0Ab HTTP/1.1\n'
  const found = [
    { line: 1, key: 'q', value: '1' },
    { line: 1, key: 'q', value: '2' },
    { line: 3, key: 'n', value: '3' },
    { line: 5, key: 'q', value: 'a\nb' },
  ]

  test('numbers the fields', async () => {
    expect(await read('decode --lines', log)).toEqual(done(records(...found)))
    expect(await read('decode --lines', gzipSync(log))).toEqual(done(records(...found)))
  })

  test('gives an object for each line that has fields', async () => {
    expect(await read('decode --lines --nest', 'a[b]=1\n\nc=2')).toEqual(
      done(records({ line: 1, fields: { a: { b: '1' } } }, { line: 3, fields: { c: '2' } })),
    )
  })

  test('gets the first value of each line', async () => {
    expect(await read('get q --lines', log)).toEqual(done(records(found[0], found[3])))
    expect(await read('get z --lines', log)).toEqual(refused(/^formtap: There is no field "z"/))
  })

  test('stops at a bad line, after the lines before it', async () => {
    expect(await read('decode --lines', 'q=1\n{"q":2}\nq=3')).toEqual(refused(/line 2: .*JSON/, records(found[0])))
  })

  test('loses nothing of a long log', async () => {
    const all = Array.from({ length: 5000 }, (_, at) => ({ line: at + 1, key: 'n', value: String(at) }))
    expect(await read('decode --lines', all.map(({ value }) => `n=${value}\n`).join(''))).toEqual(done(records(...all)))
  })
})

test.each([
  ['decode --json --raw', '\uFEFF?a=1\nb=2 \n', '{"\\ufeff?a":"1\\nb=2 \\n"}\n'],
  ['decode --json --raw', '{"a":1}', '{"{\\"a\\":1}":""}\n'],
  ['get /?a --raw --lines', '\n/?a=1 \n', '{"line":2,"key":"/?a","value":"1 "}\n'],
])('%s takes %j as it is', async (command, input, out) => {
  expect(await read(command, input)).toEqual(done(out))
})

test.each([
  ['a blank in a long path', `GET /${'a'.repeat(100_000)} b?q=1 HTTP/1.1\r\n\r\n`],
  ['a cut version after a long query', `GET /?q=${'a'.repeat(900_000)} HTT`],
])('a request line with %s is refused', async (_name, input) => {
  expect(await read('decode', input)).toEqual(refused(/first line of the request/))
})

test('a key of many blanks in brackets is not JSON', async () => {
  const key = `[${' '.repeat(900_000)}x]`
  expect(await read('decode --json', `${key}=1`)).toEqual(done(records({ [key]: '1' })))
})
