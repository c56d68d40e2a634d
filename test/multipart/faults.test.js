// Multipart bodies that are refused: malformed, cut short or over a limit.
import { collect, fields } from 'formtap'
import { describe, expect, test } from 'vitest'
import { multipartFaultOf } from '../../src/multipart/faults.ts'
import { file, form, got, head, headersFor, MULTIPART, text } from '../support/multipart.js'
import { expectAtEveryCut, READERS } from '../support/readers.js'
import { readAll } from '../support/tools.js'

const ONE = text('k', 'v')
const BASE64 = 'Content-Transfer-Encoding: base64'

async function failureOf(body, options) {
  try {
    for await (const { stream } of fields([body], { ...MULTIPART, ...options })) stream?.resume()
  } catch (error) {
    return error
  }
}

/** A `^` in the body marks the error's offset. Every body starts with a good part, which must be delivered. */
async function expectFault(marked, options, { code, key, message, before = [['k', 'v']] }) {
  const body = Buffer.from(marked.replace('^', ''), 'latin1')
  const error = { code: `ERR_FORM_${code}`, offset: marked.indexOf('^'), key }
  await expectAtEveryCut(body, options, { fields: before, error })
  expect((await failureOf(body, options)).message).toContain(message)
}

// biome-ignore format: a table
test.each([
  [`^${head('filename="f"')}`, 'has no name'],
  ['^Content-Type: text/plain\r\n\r\n', 'no Content-Disposition'],
  ['^\r\nv', 'no Content-Disposition'],
  [`^${text('a', '', 'Content-Disposition: form-data; name="a"')}`, 'Content-Disposition twice'],
  [`^${text('a', '', 'Content-Type: a/b', 'Content-Type: c/d')}`, 'Content-Type twice'],
  [`^${head('name=a; Name=b')}`, '"name" twice'],
  ['^Content-Disposition: name=a\r\n\r\n', 'malformed'],
  [`^${head('name="a" filename="f"')}`, 'malformed'],
  [`^${head('name="a"; filename="f" size="1"')}`, 'malformed'],
  [`^${head('name="a"; filename="f"g')}`, 'malformed'],
  [`^${head('name=a; filename*1=f')}`, 'pieces'],
  [`^${head('name=a; filename*0=f; filename*2=g')}`, 'pieces'],
  [`^${head("name=a; filename*0=f; filename*0*=''g")}`, 'pieces'],
  [`^${head("name=a; filename*0*=utf-8''%C3")}`, 'filename*'],
  [`^${head('name="a')}`, 'malformed'],
  [`^${head('name="a"b"')}`, 'malformed'],
  [`^${head('name')}`, 'malformed'],
  [`^${head("name=a; filename*=nope''f")}`, 'filename*'],
  [`^${head("name=a; filename*=utf-8''%FF")}`, 'filename*'],
  [`^${head('name=a; filename*=f')}`, 'filename*'],
  [`^${text('a', '', 'no colon')}`, 'not a header'],
  ['Content-Disposition: form-data; name=a^\n\nv', 'LF, not CRLF'],
  ['Content-Disposition: form-data; name=a\r\n^\nv', 'LF, not CRLF'],
  ['^\n', 'LF, not CRLF'],
  [`${ONE}\r\n--edge ^\n${ONE}`, 'LF, not CRLF'],
  [`${ONE}\r\n--edge^${' '.repeat(300)}`, 'too many blanks'],
])('the part %j is malformed', (part, message) => expectFault(form(ONE, part), {}, { code: 'INVALID_MULTIPART', message }))

// biome-ignore format: a table
test.each([
  [`^${text('a', '', 'Content-Transfer-Encoding: quoted-printable')}`, 'UNSUPPORTED_ENCODING', 'a', '"quoted-printable"'],
  [`^${text('a', '--in--', 'Content-Type: multipart/mixed; boundary=in')}`, 'UNSUPPORTED_TYPE', 'a', 'nested'],
  [`^${text('a', '--in--', 'Content-Type: Multipart/Related; charset=utf-8')}`, 'UNSUPPORTED_TYPE', 'a', '"multipart/related"'],
  [text('a', '^v', 'Content-Type: text/plain; charset=utf-16'), 'UNSUPPORTED_CHARSET', 'a', '"utf-16" of "a"'],
  [file('a', 'f', 'QUJD\r\nQ^*JD', BASE64), 'INVALID_BASE64', 'a', 'not base64'],
  [text('a', 'QUJDQ^', BASE64), 'INVALID_BASE64', 'a', 'cut short'],
  [text('a', '^caf\xE9'), 'INVALID_TEXT', 'a', 'The value of "a" is not utf-8'],
  [`^${text('\xE9', '')}`, 'INVALID_TEXT', undefined, 'A key is not utf-8'],
  [`^${file('a', '\xE9', '', 'Content-Type: a/b')}`, 'INVALID_TEXT', 'a', 'The filename of "a"'],
])('the part %j is %s', (part, code, key, message) => expectFault(form(ONE, part), {}, { code, key, message }))

test.each([
  ['--edge^\nContent-Disposition: form-data; name=k\n\nv\n--edge--\n', 'LF, not CRLF'],
  [`${form(ONE).replaceAll('edge', 'rim')}^`, 'does not have the boundary'],
  ...['x', ' ', '--', '\r', 'a\r\nb', '\xEF\xBB', '\n\xEF\xBB\xBF'].map((start) => [
    `${start}^${form(ONE, ONE)}`,
    'before it on its line',
  ]),
  ['--edge--^!', 'straight after its closing boundary, starting with 0x21'],
  [`--edge\r\n${ONE}\r\n--edge--^\0\0`, 'straight after its closing boundary, starting with 0x00'],
  [`--edge\r\n${ONE}\r\n--edge--^${form(ONE).slice(0, 20)}`, 'straight after its closing boundary, starting with 0x2d'],
  [`--edge--!\r\n--edge\r\n${ONE}^`, 'ends before its closing boundary'],
  ['^', 'does not have the boundary'],
  ['--edge\r\n^', 'ends before its closing boundary'],
])('the body %j is malformed', (body, message) =>
  expectFault(body, {}, { code: 'INVALID_MULTIPART', message, before: [] }),
)

test.each([
  [{ 'content-type': 'multipart/form-data' }, 'no boundary parameter'],
  [headersFor(''), 'no boundary parameter'],
  [headersFor('z'.repeat(201)), 'up to 200 characters'],
  [headersFor('é'), 'printable ASCII'],
])('the headers %j are refused', async (headers, message) => {
  const expected = { code: 'ERR_FORM_INVALID_MULTIPART', status: 400, message: expect.stringContaining(message) }
  await expect(collect([form(ONE)], { multipart: true, headers })).rejects.toMatchObject(expected)
})

test.each([
  ['no-name', form(head('filename=f'))],
  ['no-boundary', form(ONE), { headers: headersFor('') }],
  ['unfinished', `--edge\r\n${ONE}`],
  ['unfinished', 'k=v'],
  ['bad-header', form(text('a', '', 'no colon'))],
  [undefined, form(head('name=a; name=b'))],
])('an adapter can tell the fault %s in %j', async (fault, body, options) => {
  const error = await failureOf(body, options)
  expect([error.code, multipartFaultOf(error)]).toEqual(['ERR_FORM_INVALID_MULTIPART', fault])
})

test('a body cut before the end of its closing boundary fails, and gives no cut field', async () => {
  const body = Buffer.from(form(text('sum', '1000'), file('x', 'f', 'data\r\n'), file('y', '', '')).trimEnd())
  const whole = [
    ['sum', '1000'],
    ['x', got('f', 'data\r\n')],
  ]
  for (let length = 0; length < body.length; length++) {
    for (const read of READERS) {
      const { fields: given, error } = await read([body.subarray(0, length)], MULTIPART)
      expect(error).toEqual({ code: 'ERR_FORM_INVALID_MULTIPART', offset: length })
      expect(given).toEqual(whole.slice(0, given.length))
    }
  }
})

describe('limits', () => {
  const LONG = file('a', 'f', '', 'Content-Type: text/plain')
  // biome-ignore format: a table
  test.each([
    ['keyBytes', 4, `^${text('\xC3\xA9\xC3\xA9', '')}`, 'KEY_TOO_LARGE'],
    ['valueBytes', 4, text('a', '^\r\n--'), 'VALUE_TOO_LARGE', 'a'],
    ['valueBytes', 4, text('a', '^QUJDRA==', BASE64), 'VALUE_TOO_LARGE', 'a'],
    ['fields', 2, `^${ONE}`, 'TOO_MANY_FIELDS'],
    ['fields', 2, `^${ONE.replace('"k"', '"skipped"')}`, 'TOO_MANY_FIELDS'],
    ['files', 1, `^${file('a', 'f', '')}`, 'TOO_MANY_FILES', 'a'],
    ['files', 1, `^${file('skipped', '', '1')}`, 'TOO_MANY_FILES', 'skipped'],
    ['fileBytes', 5, file('a', 'f', '^123\r\n'), 'FILE_TOO_LARGE', 'a'],
    ['fileBytes', 4, file('a', 'f', '^QUJDRA==', BASE64), 'FILE_TOO_LARGE', 'a'],
    ['headerBytes', LONG.length, `^${LONG}`, 'HEADER_TOO_LARGE'],
  ])('%s: %i just allows %j', async (name, edge, part, code, key) => {
    const options = (limit) => ({ limits: { [name]: limit }, only: (other) => other !== 'skipped' })
    const body = Buffer.from(form(ONE, part).replace('^', ''), 'latin1')
    await expectAtEveryCut(body, options(edge), await READERS[0]([body], { ...MULTIPART, ...options(Infinity) }))
    expect(await failureOf(body, options(edge))).toBeUndefined()
    await expectFault(form(ONE, part), options(edge - 1), { code, key, message: `limits.${name}` })
    expect(await failureOf(body, options(edge - 1))).toMatchObject({ status: 413, option: `limits.${name}` })
  })

  test('bodyBytes counts the epilogue', async () => {
    const body = `${form(ONE)}bye`
    await expectAtEveryCut(body, { limits: { bodyBytes: body.length } }, { fields: [['k', 'v']] })
    const limits = { bodyBytes: body.length - 1 }
    await expectFault(`${form(ONE)}by^e`, { limits }, { code: 'BODY_TOO_LARGE', message: 'limits.bodyBytes' })
  })

  test('each limit keeps to its own kind of part', async () => {
    const body = form(file('a', '', ''), text('s', 'long'), file('skipped', 'f', 'long'), file('a', 'f', 'ab'))
    const limits = { files: 2, fileBytes: 2, valueBytes: 1 }
    expect(await failureOf(body, { limits, stream: ['s'], only: ['a', 's'] })).toBeUndefined()
  })

  test('by default there may be 1,000 files, and 16 KiB of headers in a part', async () => {
    const files = (count) => form(...Array(count).fill(file('a', 'f', '')))
    const headers = (bytes) => form(text('a', '', `X: ${'x'.repeat(bytes - text('a', '', 'X: ').length)}`))
    const failures = await Promise.all(
      [files(1000), files(1001), headers(16_384), headers(16_385)].map((body) => failureOf(body)),
    )
    expect(failures.map((error) => error?.option)).toEqual([undefined, 'limits.files', undefined, 'limits.headerBytes'])
  })

  test('a file over its limit fails its stream and its reader, and its name is made safe to log', async () => {
    const name = `<b>\x1B[2J%0A${'n'.repeat(500)}`
    const reader = fields([form(file('a', `secret/${name}`, '123'))], { ...MULTIPART, limits: { fileBytes: 2 } })
    const error = await readAll((await reader.next()).value.stream).catch((failure) => failure)
    const shown = `"\\u003cb\\u003e\\u001b[2J\\u000a${'n'.repeat(32)}..."`
    expect(error.message).toBe(`The file ${shown} in "a" is larger than 2 bytes (limits.fileBytes)`)
    await expect(reader.next()).rejects.toBe(error)
  })
})
