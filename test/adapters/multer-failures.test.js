// However an upload ends, formtap/multer calls `next` once, and leaves no file, descriptor or stalled connection.
import { AsyncLocalStorage } from 'node:async_hooks'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import multer from 'formtap/multer'
import original from 'multer'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { file, folder, form, leftIn, mount, outcome, send, sendMost, text } from '../support/multer.js'
import { deferred, serve } from '../support/servers.js'
import { turn } from '../support/tools.js'
import { firstUncaught } from '../support/uncaught.js'

const BIG = Buffer.alloc(2 ** 20)
const TWO = form(file('f', 'small'), file('f', 'large', BIG))
const ONE = form(file('f'))
const NO = new Error('no')

const until = (check) => vi.waitFor(check, { timeout: 10_000, interval: 5 })
const engine = (_handleFile, _removeFile = (_req, _file, done) => done(null)) => ({ _handleFile, _removeFile })
const onDisk = (copy) => (directory) =>
  engine(
    (_req, { stream }, done) => {
      const path = join(directory, randomUUID())
      copy(
        stream,
        fs.createWriteStream(path).on('close', () => done(null, { path })),
        done,
      )
    },
    (_req, { path }, done) => fs.unlink(path, done),
  )

function fakeIntervals() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => vi.useRealTimers())
}

describe.each([
  ['diskStorage', (destination) => multer.diskStorage({ destination })],
  ["multer's diskStorage", (destination) => original.diskStorage({ destination })],
  ['an engine that only pipes', onDisk((from, to) => from.pipe(to))],
  ['an engine that pipes and reports errors', onDisk((from, to, done) => from.on('error', done).pipe(to))],
  [
    'an engine that pipes late',
    onDisk((from, to, done) => setTimeout(() => from.pipe(to), 20) && from.on('error', done)),
  ],
  ['an engine with pipeline', onDisk((from, to) => pipeline(from, to).catch(() => {}))],
])('with %s', (_, makeStorage) => {
  const lastErrs = (_req, { originalname }, done) => done(originalname === 'large' ? NO : null, true)

  test.each([
    ['a cut body', {}, TWO.subarray(0, -100), 'Unexpected end of form'],
    ['a file too large', { limits: { fileSize: 200_000 } }, TWO, 'File too large'],
    ['too many files', { limits: { files: 1 } }, TWO, 'Too many files'],
    ['a filter that errs', { fileFilter: lastErrs }, TWO, 'no'],
  ])('%s', async (_name, options, body, message) => {
    const path = folder()
    const { port, calls } = await mount(multer({ storage: makeStorage(path), ...options }).any())
    await send(port, body)
    await until(() => expect(leftIn(path)).toEqual([]))
    await send(port, form(text('a')))
    expect(calls.map(({ error }) => error?.message)).toEqual([message, undefined])
  })

  test.each([
    ['', {}],
    [' a streamHandler', { streamHandler: (req, parser) => req.pipe(parser) }],
  ])('a client that leaves%s', async (_name, options) => {
    const path = folder()
    const { port, calls } = await mount(multer({ storage: makeStorage(path), ...options }).any())
    const socket = sendMost(port, TWO, 100)
    await until(() => expect(fs.readdirSync(path)).toHaveLength(2))
    socket.destroy()
    await until(() => expect([calls.length, leftIn(path)]).toEqual([1, []]))
    expect(calls[0].error).toMatchObject({ message: 'Request aborted', code: 'ERR_FORM_ABORTED' })
  })
})

const throws = () => {
  throw NO
}

test.each([
  ['an engine that errs', { storage: engine((_req, _file, done) => done(NO)) }],
  ['an engine that throws', { storage: engine(throws) }],
  ['an engine that rejects', { storage: engine(async () => throws()) }],
  [
    'an engine that destroys the stream',
    { storage: engine((_req, { stream }, done) => stream.destroy(NO).on('close', done)) },
  ],
  ['a filter that throws', { fileFilter: throws }],
  ['a filter that rejects', { fileFilter: async () => throws() }],
  ['a filename that errs', { storage: multer.diskStorage({ filename: (_req, _file, done) => done(NO) }) }],
  ['a streamHandler that throws', { streamHandler: throws }],
  ['a streamHandler that gives up', { streamHandler: (_req, parser) => parser.destroy(NO) }],
])('%s fails the upload, and the connection goes on', async (_name, options) => {
  const { port, calls } = await mount(multer(options).any())
  await send(port, TWO)
  await turn()
  expect((await send(port, TWO)).reused).toBe(true)
  expect(calls.map(({ error }) => error.cause ?? error)).toEqual([NO, NO])
})

test('a rejection without an error is still a failure', async () => {
  const { error } = await outcome(multer({ fileFilter: () => Promise.reject() }).any(), ONE)
  expect(error).toBeInstanceOf(Error)
})

test('diskStorage has cleaned up by the time of next', async () => {
  const dest = folder()
  const upload = multer({ dest, limits: { fileSize: 200_000 } }).any()
  const left = deferred()
  await outcome((req, res, next) => upload(req, res, () => next(left.resolve(leftIn(dest)))), TWO)
  expect(await left).toEqual([])
})

test('a file that cannot be made', async () => {
  const storage = multer.diskStorage({ destination: (_req, _file, done) => done(null, join(folder(), 'missing')) })
  expect((await outcome(multer({ storage }).any(), TWO)).error.code).toBe('ENOENT')
})

test('a file that fails before it has a name spares the one that has that name', async () => {
  const destination = folder()
  fs.writeFileSync(join(destination, 'kept'), 'old')
  const asked = deferred()
  const filename = (req, _file, done) => asked.resolve(req.on('close', () => done(null, 'kept')))
  const { port, calls } = await mount(multer({ storage: multer.diskStorage({ destination, filename }) }).any())
  const socket = sendMost(port, ONE, 10)
  await asked
  socket.destroy()
  await until(() => expect(calls).toHaveLength(1))
  expect(fs.readFileSync(join(destination, 'kept'), 'utf8')).toBe('old')
})

test('an engine that begins after a failure, and does not listen for one, gets an end', async () => {
  const ended = deferred()
  const storage = engine((_req, { stream }, done) =>
    setImmediate(() => stream.on('end', () => done(ended.resolve(stream.truncated))).resume()),
  )
  const fileFilter = (_req, _file, done) => [done(null, true), process.nextTick(setImmediate, done, NO)]
  const { error } = await outcome(multer({ storage, fileFilter }).any(), form(file('f', 'a', BIG)))
  expect([error, await ended]).toEqual([NO, true])
})

test('a destination that is piped to after the failure is ended too', async () => {
  const path = folder()
  const storage = onDisk((from, to) => from.on('error', () => setImmediate(() => from.pipe(to))).read(0))(path)
  const { error } = await outcome(multer({ storage, limits: { fileSize: 1 } }).any(), ONE)
  expect([error.code, leftIn(path)]).toEqual(['LIMIT_FILE_SIZE', []])
})

test('an engine that listens hears that a file is too large', async () => {
  const heard = []
  const storage = engine((_req, { stream }, done) => {
    stream.on('limit', () => heard.push(stream.truncated))
    buffer(stream).catch((error) => done(heard.push(error.code)))
  })
  await outcome(multer({ storage, limits: { fileSize: 1 } }).any(), ONE)
  expect(heard).toEqual([true, 'LIMIT_FILE_SIZE'])
})

test('errors of removal are in storageErrors', async () => {
  const remove = (_req, _file, done) => [done(new Error('stuck')), done(NO)]
  const storage = engine(multer.memoryStorage()._handleFile, remove)
  const { error } = await outcome(multer({ storage }).single('f'), TWO)
  expect(error.storageErrors).toMatchObject([{ message: 'stuck', field: 'f', file: { originalname: 'small' } }])
})

test('a failure does not wait for ever for an engine, and removes what that stores later', async () => {
  const removed = []
  const late = deferred()
  const hang = (_req, file, done) => {
    file.path = 'partial'
    file.stream.resume()
    late.resolve(done)
  }
  const storage = engine(hang, (_req, { path }) => removed.push(path))
  const { error } = await outcome(multer({ storage }).single('f'), TWO)
  expect([error.code, removed]).toEqual(['LIMIT_UNEXPECTED_FILE', ['partial']])
  ;(await late)(null, { path: 'whole' })
  expect(removed).toEqual(['partial', 'whole'])
})

describe('once the response is over', () => {
  async function start(options, body, withheld) {
    fakeIntervals()
    const begun = deferred()
    const upload = multer(options).any()
    const { port, calls } = await mount((req, res, next) => [upload(req, res, next), begun.resolve(res)])
    const socket = sendMost(port, body, withheld)
    return { socket, calls, res: await begun }
  }
  const passTime = () => vi.advanceTimersByTime(60_000)

  test('an engine that hangs with the whole body is given up', async () => {
    const read = deferred()
    const storage = engine((req, { stream }) => [stream.resume(), req.on('end', read.resolve)])
    const { socket, calls, res } = await start({ storage }, ONE, 0)
    await read
    socket.destroy()
    await once(res, 'close')
    passTime()
    await until(() => expect(calls.map(({ error }) => error.message)).toEqual(['Request aborted']))
  })

  test('a filter that hangs does not stall the connection', async () => {
    const asked = deferred()
    const { calls, res } = await start({ fileFilter: asked.resolve }, TWO, 0)
    const req = await asked
    await once(res.end(), 'close')
    passTime()
    await once(req, 'end')
    expect(calls.map(({ error }) => error.message)).toEqual(['Request aborted'])
  })

  test.each([
    ['goes on', (socket) => socket.write(TWO.subarray(-100)), undefined, 2],
    ['leaves', (socket) => socket.destroy(), 'Request aborted', 0],
  ])('a slow client %s', async (_name, act, message, count) => {
    const dest = folder()
    const { socket, calls, res } = await start({ dest }, TWO, 100)
    await once(res.end(), 'close')
    const sizes = () => fs.readdirSync(dest).map((name) => fs.statSync(join(dest, name)).size)
    // Up to 8 KiB of what has come may be held back, to be given to the engine as one chunk.
    await until(() => expect(Math.max(...sizes())).toBeGreaterThan(BIG.length - 100 - 8192))
    passTime()
    act(socket)
    await until(() => expect(calls.map(({ error }) => error?.message)).toEqual([message]))
    expect([leftIn(dest).length, vi.getTimerCount()]).toEqual([count, 0])
  })
})

test('a refusal does not wait for the rest of the body', async () => {
  const { port, calls } = await mount(multer().none())
  await once(sendMost(port, TWO, 100), 'data')
  expect(calls[0].error.code).toBe('LIMIT_UNEXPECTED_FILE')
})

test('many files are stored 64 at a time, and keep their order', async () => {
  const held = []
  let most = 0
  const storage = engine((_req, { stream }, done) => {
    stream.resume()
    most = Math.max(most, held.push(done))
    if (held.length === 64)
      setImmediate(() =>
        held
          .splice(0)
          .reverse()
          .map((each) => each()),
      )
  })
  const names = Array.from({ length: 64 * 20 }, (_, at) => String(at))
  const { files } = await outcome(multer({ storage }).any(), form(...names.map((name) => file('f', name))))
  expect([most, files.map(({ originalname }) => originalname)]).toEqual([64, names])
})

test.each(['any', 'none'])('next has the AsyncLocalStorage context after %s()', async (method) => {
  const context = new AsyncLocalStorage()
  const upload = multer({ dest: folder() })[method]()
  const middleware = (req, res, next) => context.run('mine', upload, req, res, () => next(context.getStore()))
  expect((await outcome(middleware, TWO)).error).toBe('mine')
})

test.each([
  ['a success', {}],
  ['a refusal', { limits: { files: 0 } }],
  ['a filter', { fileFilter: async (_req, _file, done) => done(null, true) }],
])('what next throws after %s is an uncaught exception', async (_name, options) => {
  const next = vi.fn(throws)
  const port = await serve((req, res) => multer(options).any()(req, res, () => next(res.end())))
  let sent
  const caught = await firstUncaught(() => {
    sent = send(port, ONE)
  })
  await sent
  expect([caught, next.mock.calls.length]).toEqual([['uncaughtException', NO], 1])
})
