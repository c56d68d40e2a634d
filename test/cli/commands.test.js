import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { PassThrough, Readable } from 'node:stream'
import { gzipSync } from 'node:zlib'
import { afterAll, describe, expect, test, vi } from 'vitest'
import { Progress } from '../../src/cli/progress.ts'
import { run } from '../../src/cli/run.ts'
import { everyCut, loadFixtures, readAll } from '../support/tools.js'

const MAIN = 'dist/cli/main.js'
const folder = fs.mkdtempSync(join(tmpdir(), 'formtap-'))
afterAll(() => fs.rmSync(folder, { recursive: true }))

function file(name, content) {
  fs.writeFileSync(join(folder, name), content)
  return join(folder, name)
}

async function formtap(args, input = [], { terminal = false, env = {} } = {}) {
  const stdin = Object.assign(Readable.from([input].flat().map((chunk) => Buffer.from(chunk))), {
    fd: 0,
    isTTY: terminal,
  })
  const [stdout, stderr] = [Object.assign(new PassThrough(), { isTTY: terminal }), new PassThrough()]
  const printed = []
  stdout.on('data', (chunk) => printed.push(chunk))
  const status = await run(args, { stdin, stdout, stderr, env })
  const bytes = Buffer.concat(printed)
  return { status, bytes, out: String(bytes), err: String(await readAll(stderr.end())) }
}

const lines = (fields) => fields.map(([key, value]) => `${JSON.stringify({ key, value })}\n`).join('')

test.each(loadFixtures())('decode | encode keeps the fields of $file', async ({ file: name, options, fields }) => {
  const { out } = await formtap(['decode', `fixtures/${name}`, '--charset', options?.charset ?? 'utf-8'])
  expect(out).toBe(lines(fields))
  expect((await formtap(['decode'], (await formtap(['encode'], out)).out)).out).toBe(out)
})

test.each([
  [['decode', '--json'], 'b=1&7=2&b=3', '{"b":["1","3"],"7":"2"}\n'],
  [['decode', '--json', '--charset-field', 'c'], 'a=%E9&c=latin1', '{"a":"é","c":"latin1"}\n'],
  [['decode', '--nest', '--indices', 'compact'], 'a[3][b]=1', '{"a":[{"b":"1"}]}\n'],
  [
    ['decode', '--only', 'a', '--only', 'c', '--no-space-as-plus', '--no-strict-text'],
    'a=+&b&c=%FF',
    lines([
      ['a', '+'],
      ['c', '\uFFFD'],
    ]),
  ],
  [['decode'], '', ''],
  [['get', 'b'], 'a=1&b=x+y&b=second', 'x y'],
  [['get', 'b', '-', '--base64'], 'b=aGk%3D\n', 'hi'],
  [['encode', 'to=ann@example.com', 'q=a b=*', '--escape', 'whatwg'], '', 'to=ann%40example.com&q=a+b%3D*'],
  [['encode', 'f@-'], 'a\n', 'f=a%0A'],
  [['encode'], '\uFEFF{"key":"a","value":"1"}\r\n\r\n{"key":"b","value":""}', 'a=1&b='],
  [['encode'], gzipSync('{"key":"a","value":"1"}\n'), 'a=1'],
  [['escape', '?a b'], '', '%3Fa+b\n'],
  [['escape', '--no-space-as-plus'], '?a b\n', '%3Fa%20b\n'],
  [['unescape', 'citt%E0&x', '--charset', 'latin1'], '', 'città&x\n'],
  [['unescape'], 'a+%0A\n', 'a \n\n'],
  [
    ['url', 'https://a.example/caf%C3%A9/%FF?q=a+b#x%20y'],
    '',
    'url       https://a.example/café/%FF?q=a+b#x y\nscheme    https\nhost      a.example\nport      443\npath      /café/%FF\nfragment  x y\n\nq = a b\n',
  ],
  [['url', 'app:home'], '', 'url       app:home\nscheme    app\npath      home\n'],
  [
    ['url', 'http://a.example:81/?a&a=2', '--json'],
    '',
    '{"url":"http://a.example:81/?a&a=2","scheme":"http","host":"a.example","port":"81","path":"/","fragment":"","parameters":[["a",""],["a","2"]]}\n',
  ],
  [['--version'], '', `${JSON.parse(fs.readFileSync('package.json')).version}\n`],
  [['get', '--help'], '', expect.stringContaining('Examples')],
])('%j', async (args, input, out) => {
  expect(await formtap(args, input)).toMatchObject({ status: 0, out, err: '' })
})

test.each([
  '\uFEFFn=Zo%C3%AB&m=1',
  'n=Zo%C3%AB&m=1\n',
  'n=Zo%c3%ab&m=1\r\n\r\n',
  'n=Zoë&m=1',
  'n=Zoë&m=1 \n\t\n',
  '\uFEFF?n=Zo%C3%AB&m=1',
])('%j gives the fields of a clean file, at every cut', async (text) => {
  for (const chunks of everyCut(Buffer.from(text)))
    expect((await formtap(['decode'], chunks)).out).toBe(
      lines([
        ['n', 'Zoë'],
        ['m', '1'],
      ]),
    )
})

test('with --raw, line ends inside a body are data', async () => {
  expect((await formtap(['get', 'a', '--raw'], ['a=1234\r', '\n', '\n5\n'])).out).toBe('1234\r\n\n5\n')
})

test.each([
  [['decode'], Buffer.from('\xEF\xBB\xBF?a=1&n=Jos\xE9', 'latin1'), 1, /^formtap: byte 10: .*"n".*--charset.*Latin-1/],
  [['decode'], Buffer.from('\uFEFFa=1', 'utf16le'), 1, /UTF-16/],
  [['get', 'a'], Buffer.from('a=1', 'utf16le'), 1, /UTF-16/],
  [['encode'], Buffer.from('a=1', 'utf16le').swap16(), 1, /UTF-16/],
  [['encode'], Buffer.from('{"key":"\xE9"}', 'latin1'), 1, /Latin-1/],
  [['encode'], '\n{"key":"a","value":1}\n', 1, /line 2/],
  [['encode'], 'null', 1, /line 1/],
  [['encode'], 'a=1', 1, /line 1/],
  [['decode', '--strict-escapes'], 'a=%', 1, /byte 2.*--strict-escapes/],
  [['decode', '--value-bytes', '1'], 'a=12', 1, /--value-bytes/],
  [['decode', '--nest', '--depth', '1'], 'a[b][c]', 1, /--depth/],
  [['decode', 'no\x1bfile'], '', 1, /no\\u001bfile: no such file/],
  [['decode', 'a=1&b=2'], '', 1, /standard input/],
  [['encode', '--multipart', 'f=@package.json'], '', 2, /key@file/],
  [['decode', 'fixtures'], '', 1, /is a directory/],
  [['decode', '-o', join(folder, 'no', 'out')], 'a', 1, /no: no such file/],
  [['get', 'z'], 'a=1', 1, /no field "z"/],
  [['get', 'a', '--base64'], 'a=QU*', 1, /byte 2 of the value.*--base64/],
  [['encode', 'a=1', '-o', ''], '', 2, /name of a file/],
  [['get', 'a', '--lines', '--base64'], '', 2, /exclude/],
  [['url', 'a.example/x'], '', 1, /scheme/],
  [[], '', 2, /A command is needed/],
  [['constructor'], '', 2, /no command/],
  [['get'], '', 2, /get KEY/],
  [['decode', '--loud'], '', 2, /--loud/],
  [['escape', '--json'], '', 2, /does not take --json/],
  [['decode', '--json', '--nest'], '', 2, /exclude/],
  [['decode', '--depth', '1'], '', 2, /--depth needs --nest or --rows/],
  [['decode', '--charset-field', 'c'], '', 2, /needs --json/],
  [['decode', '--charset', 'utf-16'], '', 2, /--charset/],
  [['decode', '--fields', 'many'], '', 2, /whole number/],
  [['encode', '--escape', 'html'], '', 2, /rfc3986/],
  [['encode', 'flag'], '', 2, /neither/],
  [['encode', 'a=1', '--base64'], '', 2, /key@file/],
])('%j fails in one line, case %#', async (args, input, status, message) => {
  const result = await formtap(args, [input])
  expect(result).toMatchObject({ status, err: expect.stringMatching(message) })
  expect(result.err).toMatch(/^formtap: [^\n]+\n$/)
})

test.each(['limits.fields', 'limits.valueBytes', 'strictEscapes', 'the charset option'])(
  'a message quotes the key %j as it is',
  async (key) => {
    expect((await formtap(['decode', '--value-bytes', '1'], `${key}=12`)).err).toContain(
      `The value of "${key}" is larger than 1 bytes; raise --value-bytes`,
    )
    expect((await formtap(['get', key], 'a=1')).err).toBe(`formtap: There is no field "${key}"\n`)
  },
)

test('the fields before an error are printed', async () => {
  expect(await formtap(['decode', '--fields', '1'], 'a=1&b=2')).toMatchObject({
    status: 1,
    out: lines([['a', '1']]),
  })
})

describe('on a terminal', () => {
  const shown = async (args, input, env) => (await formtap(args, input, { terminal: true, env })).out

  test('controls are escaped', async () => {
    const env = { NO_COLOR: '1' }
    expect(await shown(['decode'], 'k%1B=%07a%0A%C2%9B%E2%80%AE', env)).toBe('k\\u001b = \\u0007a\\n\\u009b\\u202e\n')
    expect(await shown(['get', 'k'], 'k=%1B[2J%0Dx%0D%0A%09y', env)).toBe('\\u001b[2J\\rx\r\n\ty\n')
    expect(await shown(['unescape', '%1B'], '', env)).toBe('\\u001b\n')
    expect(await shown(['decode', '--json'], 'k=%C2%9B', env)).toBe('{"k":"\\u009b"}\n')
  })

  test('keys have colour, and a body ends its line', async () => {
    expect(await shown(['decode'], 'a=1')).toBe('\x1b[36ma\x1b[39m = 1\n')
    expect(await shown(['encode', 'a=1'])).toBe('a=1\n')
  })

  test('lines are numbered, and -o - is the terminal still', async () => {
    expect(await shown(['decode', '--lines', '-o', '-'], '\na=%1B', { NO_COLOR: '1' })).toBe('2: a = \\u001b\n')
  })

  test('long work shows a bar, which is then wiped', () => {
    vi.useFakeTimers()
    const drawn = []
    const progress = Object.assign(new Progress({ isTTY: true, write: (text) => drawn.push(text) }), {
      done: 5e6,
      total: 2e7,
    })
    vi.advanceTimersByTime(600)
    expect(drawn).toEqual([])
    vi.advanceTimersByTime(400)
    expect(drawn.at(-1)).toBe('\r[######------------------] 5.0 MB of 20.0 MB  5.0 MB/s  0:03 left\x1b[K')
    Object.assign(progress, { done: 600, total: Number.NaN })
    vi.advanceTimersByTime(200)
    progress.stop()
    vi.useRealTimers()
    expect(drawn.slice(-2)).toEqual(['\r600 B  500 B/s\x1b[K', '\r\x1b[K'])
  })
})

describe('-o', () => {
  const drafts = () => fs.readdirSync(folder).filter((name) => name.startsWith('.'))

  test.each([[[]], [['--base64']]])('a file goes into a body and out again with %j', async (flags) => {
    const bytes = randomBytes(500_000)
    const [body, copy] = [join(folder, 'body'), join(folder, 'copy')]
    await formtap(['encode', 'a=1', `f@${file('original', bytes)}`, '-o', body, ...flags])
    await formtap(['get', 'f', body, '-o', copy, ...flags])
    expect(fs.readFileSync(copy).equals(bytes)).toBe(true)
  })

  test('spoils no file and leaves none when it fails', async () => {
    const kept = file('kept', 'precious')
    for (const path of [kept, join(folder, 'new')]) {
      expect((await formtap(['get', 'f', '--base64', '-o', path], `f=${'A'.repeat(200_000)}*`)).status).toBe(1)
    }
    expect([String(fs.readFileSync(kept)), fs.existsSync(join(folder, 'new')), drafts()]).toEqual([
      'precious',
      false,
      [],
    ])
  })

  test('keeps permissions, follows links and writes to devices', async () => {
    const [secret, link] = [file('secret', ''), join(folder, 'link')]
    fs.chmodSync(secret, 0o600)
    fs.symlinkSync(secret, link)
    await formtap(['encode', 'a=1', '-o', link])
    expect([String(fs.readFileSync(secret)), fs.statSync(secret).mode & 0o777]).toEqual(['a=1', 0o600])
    const fifo = join(folder, 'fifo')
    execFileSync('mkfifo', [fifo])
    const [received] = await Promise.all([readAll(fs.createReadStream(fifo)), formtap(['encode', 'a=1', '-o', fifo])])
    expect(String(received)).toBe('a=1')
  })

  test('leaves nothing when interrupted', async () => {
    const child = spawn(process.execPath, [MAIN, 'get', 'f', '-o', join(folder, 'interrupted')])
    child.stdin.write('f=unfinished')
    await vi.waitUntil(() => drafts().length === 1, { timeout: 20_000 })
    child.kill('SIGINT')
    expect(await once(child, 'exit')).toEqual([null, 'SIGINT'])
    expect([drafts(), fs.existsSync(join(folder, 'interrupted'))]).toEqual([[], false])
  })
})

describe('as a process', () => {
  // The build loads much of the code on first use, which tests of the source cannot see.
  test.each([
    ['decode --nest', 'a[b]=1', '{"a":{"b":"1"}}\n'],
    ['decode --rows r', 'r[4][b]=1', '{"index":"4","value":{"b":"1"}}\n'],
    ['decode --json', '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--b--', '{"a":"1"}\n'],
    ['get a --base64', 'a=aGk', 'hi'],
    ['encode a@- --base64', 'hi', 'a=aGk%3D'],
  ])('the build runs %s', (command, input, out) => {
    expect(execFileSync(process.execPath, [MAIN, ...command.split(' ')], { input, encoding: 'utf8' })).toBe(out)
  })

  test('it is quiet when its pipe closes early', async () => {
    const child = spawn(process.execPath, [MAIN, 'decode', file('long', 'a=1&'.repeat(1e6))])
    child.stdout.once('data', () => child.stdout.destroy())
    const [[status], err] = await Promise.all([once(child, 'exit'), readAll(child.stderr)])
    expect([status, String(err)]).toEqual([0, ''])
  })

  test('it writes all its output into a pipe before it exits', async () => {
    const child = spawn(process.execPath, [MAIN, 'get', 'a', file('wide', `a=${'x'.repeat(5e6)}`)])
    expect(await readAll(child.stdout)).toHaveLength(5e6)
  })

  test('get does not wait for the rest of its input', async () => {
    const child = spawn(process.execPath, [MAIN, 'get', 'a'])
    child.stdin.write('a=1&b=')
    expect(await Promise.all([readAll(child.stdout).then(String), once(child, 'exit')])).toEqual(['1', [0, null]])
  })
})
