import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { bytes, done, outcome, read, records, refused } from '../support/cli.js'
import { cutInto } from '../support/tools.js'

let root
let dir
beforeEach(() => {
  root = fs.mkdtempSync(join(tmpdir(), 'formtap-'))
  dir = join(root, 'files')
})
afterEach(() => fs.rmSync(root, { recursive: true }))

const part = (name, rest) => `--b\r\nContent-Disposition: form-data; name="${name}"${rest}\r\n`
const text = (name, value) => part(name, `\r\n\r\n${value}`)
const file = (name, filename, data) => part(name, `; filename="${filename}"\r\nContent-Type: a/b\r\n\r\n${data}`)
const form = (...parts) => `${parts.join('')}--b--\r\n`
const request = (body, ...headers) =>
  bytes(['POST / HTTP/1.1', 'Content-Type: Multipart/Form-Data; boundary=b', ...headers, '', ''].join('\r\n'), body)
const counted = (body, ...headers) => request(body, `Content-Length: ${Buffer.byteLength(body)}`, ...headers)
const contents = () =>
  Object.fromEntries(fs.readdirSync(dir).map((name) => [name, fs.readFileSync(join(dir, name), 'utf8')]))

const BODY = form(text('t', 'é\n '), file('f[]', 'x.txt', 'one\r\n\n'))
const TEXT = { key: 't', value: 'é\n ' }
const FILE = { filename: 'x.txt', type: 'a/b', size: 6 }

describe('reading', () => {
  test.each(
    Object.entries({
      'a bare body': BODY,
      'a body with a BOM and blank lines around it': `\uFEFF\r\n${BODY}\n`,
      'an odd boundary': BODY.replaceAll('--b', '--=_a "b\\, c/d'),
      'a gzipped body': gzipSync(BODY),
      'a request': counted(BODY),
      'a request without a length, and with a preamble': request(`"Hello"\r\n${BODY}`),
      'a compressed request': counted(gzipSync(BODY), 'Content-Encoding: gzip'),
      'a gzipped request': gzipSync(counted(BODY)),
    }),
  )('%s', async (_, input) => {
    expect(await read('decode', input)).toEqual(done(records(TEXT, { key: 'f[]', ...FILE })))
    expect(await outcome('get f[]', [bytes(input)])).toEqual(done('one\r\n\n'))
  })

  test.each([
    ['decode --json', BODY, records({ t: TEXT.value, 'f[]': FILE })],
    ['decode --nest', BODY, records({ t: TEXT.value, f: [FILE] })],
    [
      'decode --json',
      form(text('a', '1'), text('a', '2'), file('a', 'x.txt', '123456')),
      records({ a: ['1', '2', FILE] }),
    ],
    ['decode --json --charset-field c --only t', BODY, records({ t: TEXT.value })],
    ['decode --only t', BODY, records(TEXT)],
    ['get t', BODY, TEXT.value],
    ['decode --json', form(), '{}\n'],
    ['decode --json', form(file('f', '', '')), '{}\n'],
    ['decode --json', '--b=1&c=2\n', '{"--b":"1","c":"2"}\n'],
    ['decode --json', '--b=--\r\n', '{"--b":"--"}\n'],
    ['decode --json', '--b\n', '{"--b":""}\n'],
    ['get q --lines', '--b=1\nhttp://a.example/?q=2', records({ line: 2, key: 'q', value: '2' })],
  ])('%s of %j', async (command, input, out) => {
    expect(await read(command, input)).toEqual(done(out))
  })

  test.each([
    ['decode', BODY.replaceAll('\r\n', '\n'), /end in LF, not CRLF; an editor/],
    ['get t', String(counted(BODY)).replaceAll('\r\n', '\n'), /end in LF, not CRLF; an editor/],
    ['decode', BODY.replaceAll('\r\n', '\r'), /end in CR, not/],
    ['decode', BODY.replaceAll('\r\n', '\r\r\n'), /end in CR CR LF, not/],
    ['decode --json', `\n${BODY.slice(0, 100)}`, /byte 102: The body ends before its closing boundary/],
    ['decode', String(counted(BODY)).replaceAll('\r\n', '\r'), /request end in CR, not/],
    [
      'decode',
      form(part('t', '\r\nContent-Transfer-Encoding: base64\r\n\r\na!')),
      /byte 85: The base64 (?!.*--base64)/,
    ],
    ['decode --lines', BODY, /leave out --lines/],
    ['decode --json --charset-field c', BODY, /"f\[\]" is a file; .*--charset-field/],
  ])('%s refuses %j', async (command, input, cause) => {
    expect(await read(command, input)).toEqual(refused(cause))
  })

  test('has no limit on files, headers or compression', async () => {
    const body = form(file('f', 'x', '1').repeat(1001), file('g', 'n'.repeat(20_000), '0'.repeat(20_000_000)))
    const { out } = await outcome('decode --json', [counted(gzipSync(body), 'Content-Encoding: gzip')])
    expect(JSON.parse(out)).toMatchObject({ f: { length: 1001 }, g: { size: 20_000_000 } })
  })

  test('keeps what a sender wrote as text on a terminal', async () => {
    const body = form(file('f', 'd/\x1b[2J.txt', '1'), file('g', 'y', 'z'.repeat(1200)))
    const { out } = await outcome(`decode --files ${dir}`, [bytes(body)], { terminal: true })
    expect(out).toContain(` @ d/\\u001b[2J.txt (a/b, 1 byte) saved as ${dir}/_[2J.txt\n`)
    expect((await outcome('decode', [bytes(body)], { terminal: true })).out).toContain(' @ y (a/b, 1,200 bytes)\n')
  })
})

describe('--files', () => {
  test.each([
    ['../../up.txt', 'up.txt'],
    ['C:\\Users\\ann\\né 1.txt', 'né 1.txt'],
    ['..', 'file'],
    ['.profile', '_profile'],
    ['-rf', '_rf'],
    ['NUL.txt', '_NUL.txt'],
    ['a:b%0A\0\u202e.', 'a_b____'],
    [`${'é'.repeat(300)}.tar.gz`, `${'é'.repeat(100)}.tar.gz`],
  ])('saves %j as %j', async (sent, name) => {
    const { out } = await outcome(`decode --nest --files ${dir}/`, [bytes(form(file('f', sent, 'data')))])
    expect(JSON.parse(out).f.savedAs).toBe(join(dir, name))
    expect([fs.readdirSync(root), contents()]).toEqual([['files'], { [name]: 'data' }])
  })

  test('overwrites nothing and follows no link', async () => {
    fs.mkdirSync(dir)
    fs.writeFileSync(join(dir, 'x.txt'), 'old')
    fs.symlinkSync(join(root, 'outside'), join(dir, 'x-2.txt'))
    await outcome(`decode --files ${dir}`, [bytes(form(file('f', 'x.txt', '1'), file('f', 'x.txt', '2')))])
    fs.unlinkSync(join(dir, 'x-2.txt'))
    expect([fs.readdirSync(root), contents()]).toEqual([['files'], { 'x.txt': 'old', 'x-3.txt': '1', 'x-4.txt': '2' }])
  })

  const UNFINISHED = file('f', 'whole', '1') + file('g', 'cut', 'x'.repeat(100_000))

  test('leaves no part of a file that was cut', async () => {
    const { status } = await outcome(`decode --files ${dir}`, [bytes(UNFINISHED)])
    expect([status, contents()]).toEqual([1, { whole: '1' }])
  })

  /** Sends a signal to the command once it has written some of the second file. */
  async function signalled(signal) {
    const child = spawn(process.execPath, ['dist/cli/main.js', 'decode', '--files', dir, '-o', join(root, 'out')])
    onTestFinished(() => child.kill())
    child.stdin.write(UNFINISHED)
    await vi.waitFor(() => expect(Object.values(contents())).toContainEqual(expect.stringMatching(/^x/)), 20_000)
    child.kill(signal)
    expect(await once(child, 'exit')).toEqual([null, signal])
  }

  test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])('leaves no part of a file after %s', async (signal) => {
    await signalled(signal)
    expect([fs.readdirSync(root), contents()]).toEqual([['files'], { whole: '1' }])
  })

  test('leaves no part of a file under its name after SIGKILL', async () => {
    await signalled('SIGKILL')
    expect(fs.readdirSync(dir).sort()).toEqual([expect.stringMatching(/^\.formtap-.*\.part$/), 'whole'])
  })

  test('leaves no part of a file when its pipe is closed', async () => {
    const child = spawn(process.execPath, ['dist/cli/main.js', 'decode', '--files', dir])
    onTestFinished(() => child.kill())
    child.stdout.destroy()
    child.stdin.on('error', () => {}).write(UNFINISHED)
    expect(await once(child, 'exit')).toEqual([0, null])
    expect(contents()).toEqual({ whole: '1' })
  })

  describe('from compressed input', () => {
    const LARGE = form(file('f', 'first', '1'), file('g', 'second', randomBytes(600_000).toString('hex')))
    const withBadChecksum = (data) => {
      const packed = gzipSync(data)
      packed[packed.length - 8] ^= 1
      return packed
    }

    test.each(
      Object.entries({
        'a gzipped body': withBadChecksum(LARGE),
        'a gzipped body with a long epilogue': withBadChecksum(LARGE + '\r\n'.repeat(500_000)),
        'a gzipped request': withBadChecksum(counted(LARGE)),
        'a request with a Content-Encoding': counted(withBadChecksum(LARGE), 'Content-Encoding: gzip'),
        'a gzipped body, cut short,': gzipSync(LARGE).subarray(0, -1000),
      }),
    )('keeps no file of %s that fails its check', async (_, input) => {
      fs.mkdirSync(dir)
      fs.writeFileSync(join(dir, 'first'), 'old')
      for (const command of ['decode', 'decode --json']) {
        const { status, err } = await outcome(`${command} --files ${dir}`, cutInto(input, [65_536]))
        expect([status, err, contents()]).toEqual([1, expect.stringMatching(/gzip/), { first: 'old' }])
      }
    })

    test('keeps the files if it is whole', async () => {
      const { status } = await outcome(`decode --files ${dir}`, [gzipSync(LARGE)])
      expect([status, Object.keys(contents())]).toEqual([0, ['first', 'second']])
    })
  })

  test('works on a file system without hard links', async () => {
    const link = vi.spyOn(fs, 'linkSync').mockImplementation(() => {
      throw Object.assign(new Error('EPERM'), { code: 'EPERM' })
    })
    onTestFinished(() => link.mockRestore())
    await outcome(`decode --files ${dir}`, [bytes(form(file('f', 'x', '1'), file('f', 'x', '2')))])
    expect(contents()).toEqual({ x: '1', 'x-2': '2' })
  })

  test('passes on a fault of the disk', async () => {
    async function* afterLosingTheFolder() {
      fs.rmdirSync(dir)
      yield bytes(BODY)
    }
    expect(await outcome(`decode --json --files ${dir}`, afterLosingTheFolder())).toEqual(
      refused(/files: no such file/),
    )
  })
})

describe('encode --multipart', () => {
  async function encoded(args, input) {
    const { status, err } = await outcome(`encode --multipart ${args} -o ${root}/body`, [bytes(input)])
    expect([status, err]).toEqual([0, expect.stringMatching(/^Content-Type: .+\n$/)])
    return new Response(fs.readFileSync(join(root, 'body')), { headers: [err.trim().split(': ')] }).formData()
  }

  test('writes files with their names and types, and tells the Content-Type', async () => {
    const photo = randomBytes(300_000)
    fs.writeFileSync(join(root, 'thé.JPG'), photo)
    const data = await encoded(`to=a@b p@${root}/thé.JPG s@-`, 'piped\n')
    expect(data.get('to')).toBe('a@b')
    expect(data.get('p')).toMatchObject({ name: 'thé.JPG', type: 'image/jpeg' })
    expect(photo.equals(Buffer.from(await data.get('p').arrayBuffer()))).toBe(true)
    expect(data.get('s')).toMatchObject({ name: 'stdin', type: 'application/octet-stream', size: 6 })
  })

  test('takes back all that decode printed and saved', async () => {
    const body = form(text('t', 'a\nb'), file('f', 'd/.x', 'one'), file('f', 'y%22', ''))
    await encoded(`--files ${dir}`, (await outcome(`decode --files ${dir}`, [bytes(body)])).out)
    expect(fs.readFileSync(join(root, 'body'), 'utf8').replace(/----formtap\w+/g, 'b')).toBe(body)
  })

  test('refuses a file whose bytes it cannot have', async () => {
    const line = (savedAs) => [bytes(records({ key: 'f', ...FILE, savedAs }))]
    const cause = /line 1: "f" is a file, .*--files DIR/
    fs.mkdirSync(dir)
    fs.writeFileSync(join(root, 'private'), 'secret')
    expect(await outcome('encode', line())).toEqual(refused(cause))
    expect(await outcome(`encode --multipart --files ${dir}`, line())).toEqual(refused(cause))
    expect(await outcome('encode --multipart', line(join(root, 'private')))).toEqual(refused(cause))
    expect(await outcome(`encode --multipart --files ${dir}`, line('../private'))).toEqual(refused(/no such file/))
  })

  test('shows a file as text on a terminal', async () => {
    const { out } = await outcome('encode --multipart f@-', [bytes('\x1b[2J\r'), bytes('\nx')], { terminal: true })
    expect(out).toContain('\\u001b[2J\r\nx')
  })
})

test.each([
  ['encode --multipart --base64 f@-', /exclude/],
  ['encode --files d', /--files needs --multipart/],
  ['encode --multipart --files d a=1', /applies to JSON lines/],
  ['decode --files=', /name of a folder/],
  ['decode --files d --raw', /exclude/],
  ['decode --rows r --files d', /exclude/],
  ['decode --rows r[]', /without \[\]/],
  ['decode --json --dots', /--dots needs --nest or --rows/],
  ['decode --nest --appends x', /each, merge/],
])('%s is bad usage', async (command, cause) => {
  expect(await outcome(command, [])).toEqual({ ...refused(cause), status: 2 })
})

describe('rows and dialects', () => {
  const row = (index, value) => ({ index, value })

  test.each([
    ['decode --rows r', 'x=%FF&r[0][a]=1&r[0][b]=2&rr[1]=&r[5]=3', [row('0', { a: '1', b: '2' }), row('5', '3')]],
    ['decode --rows r', form(file('f', 'x', '1'), text('r[0][a]', 'é')), [row('0', { a: 'é' })]],
    ['decode --rows o.r --dots', 'o[r][0].a=1&o.r.1.a=2', [row('0', { a: '1' }), row('1', { a: '2' })]],
    [
      'decode --rows r --appends merge',
      'r[][a]=1&r[][b]=2&r[][a]=3',
      [row('', { a: '1', b: '2' }), row('', { a: '3' })],
    ],
    [
      'decode --rows r --lines',
      'r[0]=a\nx\nr[0]=b',
      [
        { line: 1, ...row('0', 'a') },
        { line: 3, ...row('0', 'b') },
      ],
    ],
    ['decode --nest --dots --appends merge', 'r[].a=1&r[].b=2', [{ r: [{ a: '1', b: '2' }] }]],
  ])('%s of %j', async (command, input, objects) => {
    expect(await read(command, input)).toEqual(done(records(...objects)))
  })

  test.each([
    ['decode --rows r', 'r[0]=a&r[1]=b&r[0]=c', /after its row has ended/, records(row('0', 'a'), row('1', 'b'))],
    ['decode --rows r', 'r.0=a', /no rows in "r"; keys with dots need --dots/],
    ['decode --rows r --dots', 'a=1', /no rows in "r"\n/],
    ['decode --rows f', BODY, /"f\[\]" is a file/],
  ])('%s refuses %j', async (command, input, cause, out) => {
    expect(await read(command, input)).toEqual(refused(cause, out))
  })

  test('a row has no limit', async () => {
    const { out } = await outcome('decode --rows r', [bytes('r[0]=', Buffer.alloc(34_000_000, 'x'))])
    expect(JSON.parse(out).value).toHaveLength(34_000_000)
  })

  test('--escape php escapes ~ and *', async () => {
    expect(await outcome('encode --escape php a=~*', [])).toEqual(done('a=%7E%2A'))
  })
})
