import { once } from 'node:events'
import { createReadStream } from 'node:fs'
import { PassThrough, Readable, Writable } from 'node:stream'
import { finished, pipeline } from 'node:stream/promises'
import { collect, FormParser } from 'formtap'
import { describe, expect, test } from 'vitest'
import { FORM, gather, readAll, settle, turn } from '../support/tools.js'

const numbered = (count) => Array.from({ length: count }, (_, n) => `k=${n}`).join('&')
const failure = async (stream) => (await once(stream, 'error'))[0]

function listening(options) {
  const seen = []
  return {
    seen,
    parser: new FormParser(options).on('field', (key, value) => void seen.push(`${key}=${value}`)),
  }
}

describe('listeners', () => {
  test('get every field without a reader, and the parser finishes, ends and closes', async () => {
    const { parser, seen } = listening()
    const events = ['finish', 'end', 'close'].map((event) => once(parser, event))
    parser.end(numbered(1000))
    await Promise.all(events)
    expect(seen.join('&')).toBe(numbered(1000))
  })

  test('are let go of once it has closed, and not before they have heard that', async () => {
    const { parser } = listening()
    await Promise.all([finished(parser), once(parser, 'close'), once(parser.end('a'), 'close')])
    expect(parser.eventNames()).toEqual(['error'])
    await finished(parser)
  })

  test('hold back the next field, and the finish, with a promise', async () => {
    const log = []
    const parser = new FormParser().on('field', async (key) => {
      log.push(`start ${key}`)
      await turn()
      log.push(`end ${key}`)
    })
    await once(parser.end('a&b'), 'finish')
    expect(log).toEqual(['start a', 'end a', 'start b', 'end b'])
  })

  test.each([
    ['rejects', () => Promise.reject(new Error('no'))],
    ['rejects with nothing', () => Promise.reject()],
    ['throws', () => JSON.parse('{')],
  ])('fail the parser when one %s', async (_name, fail) => {
    for (const wait of [undefined, turn]) {
      const seen = []
      const parser = new FormParser().on('field', (key) => (seen.push(key) === 2 ? fail() : wait?.()))
      expect(await failure(parser.end('a&b&c&d'))).toBeInstanceOf(Error)
      expect(seen).toEqual(['a', 'b'])
    }
  })

  test('may come and go in the middle of a chunk', async () => {
    const seen = []
    const parser = new FormParser()
    parser.on('field', function first(key) {
      seen.push(`first ${key}`)
      if (key === 'c')
        this.off('field', first)
          .once('field', (next) => seen.push(`once ${next}`))
          .on('field', () => {})
    })
    await finished(parser.end('a&b&c&d&e'))
    expect(seen).toEqual(['first a', 'first b', 'first c', 'once d'])
  })

  test.each([[['field']], [[]]])('get nothing more after removeAllListeners(...%j)', async (args) => {
    const { parser, seen } = listening()
    parser.write('a&b&')
    parser.removeAllListeners(...args).write('c&')
    const late = []
    await finished(parser.on('field', (key) => late.push(key)).end('d'))
    expect([seen, late]).toEqual([
      ['a=', 'b='],
      ['c', 'd'],
    ])
  })

  test('get nothing more once one destroys the parser', async () => {
    const seen = []
    const parser = new FormParser().on('field', (key) => seen.push(key) === 3 && parser.destroy())
    await once(parser.end('a&b&c&d&e'), 'close')
    expect(seen).toEqual(['a', 'b', 'c'])
  })

  test.each([3, 1000])('that come late get all %i fields', async (count) => {
    const parser = new FormParser().end(numbered(count))
    await settle()
    const seen = []
    await once(
      parser.on('field', (key, value) => seen.push(`${key}=${value}`)),
      'end',
    )
    expect(seen.join('&')).toBe(numbered(count))
  })

  test('that come late get a streamed value too', async () => {
    const parser = new FormParser({ stream: ['f'] }).end('a=1&f=xy')
    await settle()
    const [, value] = await once(parser, 'stream')
    expect(String(await readAll(value))).toBe('xy')
  })

  test('stop after pause, and go on after resume', async () => {
    const { parser, seen } = listening()
    parser.once('field', () => parser.pause()).end(numbered(1000))
    await settle()
    expect(seen.length).toBeLessThan(20)
    await finished(parser.resume())
    expect(seen).toHaveLength(1000)
  })
})

describe('the readable side', () => {
  test('waits for its reader and loses nothing', async () => {
    const parser = new FormParser().end(numbered(5000))
    await settle()
    expect((await parser.toArray()).map(({ key, value }) => `${key}=${value}`).join('&')).toBe(numbered(5000))
  })

  test('gives a slow reader the fields before an error', async () => {
    const seen = []
    const write = ({ value }, _encoding, done) => setImmediate(done, void seen.push(value))
    const parser = new FormParser({ limits: { fields: 50 } })
    const sink = parser.pipe(new Writable({ objectMode: true, highWaterMark: 1, write }))
    expect(await failure(parser.end(numbered(60)))).toMatchObject({ code: 'ERR_FORM_TOO_MANY_FIELDS' })
    await finished(sink.end())
    expect(seen).toHaveLength(50)
  })

  test('keeps a fault, and what came before it, for a late loop', async () => {
    const parser = new FormParser({ limits: { fields: 1 } }).end('a=1&b=2')
    await settle()
    expect(await gather(parser)).toMatchObject({
      fields: [['a', '1']],
      error: { code: 'ERR_FORM_TOO_MANY_FIELDS' },
    })
  })

  test('bounds in bytes what waits, and holds the source back', async () => {
    let sent = 0
    const source = new Readable({ read: () => source.push(++sent > 100 ? null : `v=${'x'.repeat(1e6)}&`) })
    const parser = source.pipe(new FormParser())
    await settle()
    expect(parser.readableLength).toBe(0)
    expect(sent).toBeLessThan(6)
    parser.destroy()
  })

  test.each([
    ['throws', () => JSON.parse('{')],
    ['rejects', async () => JSON.parse('{', await turn())],
  ])("fails a loop if the last field's listener %s", async (_name, fail) => {
    const parser = new FormParser().on('field', (key) => (key === 'role' ? fail() : undefined))
    await expect(collect(Readable.from(['user=x&role=admin']).pipe(parser))).rejects.toThrow(SyntaxError)
  })

  test('fails a late loop for a signal, though fields were waiting', async () => {
    const controller = new AbortController()
    const parser = new FormParser({ signal: controller.signal }).on('error', () => {})
    parser.write('a&b&')
    controller.abort(new RangeError('enough'))
    await expect(gather(parser)).rejects.toThrow(RangeError)
  })

  test('fails a late loop, though a listener destroyed the parser in the middle of a chunk', async () => {
    const reason = new Error('enough')
    const parser = new FormParser().on('field', (key) => void (key === 'b' && parser.destroy(reason)))
    await failure(parser.end('a&b&c&d'))
    await expect(parser[Symbol.asyncIterator]().next()).rejects.toBe(reason)
  })

  test('gives a loop a field that was peeked at and put back', async () => {
    const parser = new FormParser()
    const peeked = once(parser, 'data')
    await turn()
    parser.write('a=1&')
    parser.pause().unshift(...(await peeked))
    const keys = []
    setImmediate(() => parser.end('b=2'))
    for await (const { key } of parser) keys.push(key)
    expect(keys).toEqual(['a', 'b'])
  })

  test('gives a loop the field that it has put back', async () => {
    const parser = new FormParser()
    const keys = []
    setImmediate(() => parser.end('a&b&c'))
    for await (const field of parser) if (keys.push(field.key) === 1) parser.unshift(field)
    expect(keys).toEqual(['a', 'a', 'b', 'c'])
  })

  test('is destroyed when a loop is left', async () => {
    const parser = new FormParser().end(numbered(100))
    for await (const _ of parser) break
    expect(parser.destroyed).toBe(true)
  })

  test('serves a loop and listeners alike', async () => {
    const { parser, seen } = listening()
    const result = gather(parser)
    parser.end(numbered(100))
    expect((await result).fields).toHaveLength(100)
    expect(seen).toHaveLength(100)
  })

  test('reads strings in the encoding they are written in', async () => {
    const parser = new FormParser()
    parser.write('613d', 'hex')
    parser.write('\ud83c')
    expect((await gather(parser.end('\udf75'))).fields).toEqual([['a', '🍵']])
  })
})

describe('streamed values', () => {
  const body = `a=1&file=${'x'.repeat(300_000)}&b=2`

  test('are skipped when nothing can take them', async () => {
    const { parser, seen } = listening({ stream: ['file'] })
    await finished(parser.end(body))
    expect(seen).toEqual(['a=1', 'b=2'])
  })

  test.each(['read', 'destroyed'])('hold parsing until they are %s', async (how) => {
    const { parser, seen } = listening({ stream: ['file'] })
    const arrival = once(parser, 'stream')
    parser.end(body)
    const [key, value] = await arrival
    await settle()
    expect([key, seen]).toEqual(['file', ['a=1']])
    if (how === 'read') expect(await readAll(value)).toHaveLength(300_000)
    else value.destroy()
    await finished(parser)
    expect(seen).toEqual(['a=1', 'b=2'])
  })

  test.each([100, 1e6])('of %i bytes may be peeked at, put back and destroyed as any stream may', async (size) => {
    const parser = new FormParser({ stream: true }).end(`a=${'x'.repeat(size)}&b=${'x'.repeat(size)}`)
    const next = async () => (await parser[Symbol.asyncIterator]().next()).value.stream
    const first = await next()
    const chunks = first[Symbol.asyncIterator]()
    first.unshift((await chunks.next()).value)
    expect(await readAll(chunks)).toHaveLength(size)
    const second = await next()
    const destroying = async () => {
      for await (const _ of second) second.destroy(new RangeError('enough'))
    }
    await expect(destroying()).rejects.toThrow(RangeError)
  })

  test.each(['file=whole', 'a=1&b=2&file=whole&c=3'])('of %s wait for a loop that begins late', async (sent) => {
    const parser = new FormParser({ stream: ['file'] }).end(sent)
    await new Promise(setImmediate)
    const texts = []
    for await (const { stream } of parser) if (stream) texts.push(String(await readAll(stream)))
    expect(texts).toEqual(['whole'])
  })

  test('are skipped if they are piped to a stream that has failed already', async () => {
    const { parser, seen } = listening({ stream: ['file'] })
    await finished(parser.on('stream', (_key, value) => value.pipe(new PassThrough().destroy())).end(body))
    expect(seen).toEqual(['a=1', 'b=2'])
  })

  test('are skipped by a loop that ignores them', async () => {
    const keys = []
    for await (const { key } of new FormParser({ stream: ['file'] }).end(body)) keys.push(key)
    expect(keys).toEqual(['a', 'file', 'b'])
  })

  test('are skipped once the destination that they are piped to has failed', async () => {
    const { parser, seen } = listening({ stream: ['file'] })
    const full = new Writable({ write: (_chunk, _encoding, done) => done(new Error('full')) }).on('error', () => {})
    await finished(parser.on('stream', (_key, value) => value.pipe(full)).end(body))
    expect(seen).toEqual(['a=1', 'b=2'])
  })

  test.each(['file=whole&b=hal', 'file=hal', 'file=whole&a&b&c&'])(
    'fail with a source that dies after %s, though ignored',
    async (sent) => {
      const source = new PassThrough()
      const parser = source.pipe(new FormParser({ stream: ['file'], limits: { fields: 2 } }))
      const arrival = once(parser, 'stream')
      source.write(sent)
      const [, value] = await arrival
      source.destroy()
      const error = await failure(parser)
      expect(error.code).toBe(sent.endsWith('&') ? 'ERR_FORM_TOO_MANY_FIELDS' : 'ERR_FORM_ABORTED')
      await expect(readAll(value)).rejects.toBe(error)
    },
  )

  test('fail the parser if their data listener throws', async () => {
    const parser = new FormParser({ stream: ['file'] })
    parser.on('stream', (_key, value) => value.on('data', () => JSON.parse('{')))
    parser.write('file=')
    await settle()
    expect(await failure(parser.end('x'.repeat(300_000)))).toBeInstanceOf(SyntaxError)
  })

  test('fail with the body, even if their listener waits for an end', async () => {
    const events = []
    const parser = new FormParser({ stream: true, limits: { bodyBytes: 100_000 } })
    parser.on(
      'stream',
      (key, value) => new Promise((resolve) => value.on('end', () => resolve(events.push(key))).resume()),
    )
    expect(await failure(parser.end(body))).toMatchObject({ code: 'ERR_FORM_BODY_TOO_LARGE' })
    expect(events).toEqual(['a'])
  })
})

describe('a piped source', () => {
  test.each([undefined, new Error('lost')])('that dies with %s aborts the parser', async (cause) => {
    const { parser, seen } = listening()
    const source = new PassThrough()
    source.pipe(parser)
    source.write('a=1&b=hal')
    await settle()
    source.destroy(cause)
    const error = await failure(parser)
    expect([error.code, error.cause, seen]).toEqual(['ERR_FORM_ABORTED', cause, ['a=1']])
  })

  test('that was dead already aborts it too', async () => {
    const source = new PassThrough().destroy()
    await settle()
    expect(await failure(source.pipe(new FormParser()))).toMatchObject({ code: 'ERR_FORM_ABORTED' })
  })

  test('that dies fails a parser whose listener never answers', async () => {
    const source = new PassThrough()
    const parser = source.pipe(new FormParser()).on('field', () => new Promise(() => {}))
    source.write('a&b&')
    await settle()
    source.destroy()
    expect(await failure(parser)).toMatchObject({ code: 'ERR_FORM_ABORTED' })
  })

  test('may be unpiped and piped again', async () => {
    const { parser, seen } = listening()
    const request = Object.assign(new PassThrough(), { headers: FORM, method: 'POST' })
    request.pipe(parser)
    request.write('a=1&b=')
    await settle()
    request.unpipe(parser).end('2')
    await finished(request.pipe(parser))
    expect(seen).toEqual(['a=1', 'b=2'])
  })

  test('may be followed by another', async () => {
    const { parser, seen } = listening()
    const [first, second] = [new PassThrough(), new PassThrough()]
    first.pipe(parser, { end: false })
    second.pipe(parser)
    await once(first.end('a=1&b='), 'close')
    second.end('2')
    await finished(parser)
    expect(seen).toEqual(['a=1', 'b=2'])
  })

  test('keeps its own error in a pipeline', async () => {
    await expect(pipeline(createReadStream('/no/such/file'), new FormParser(), collect)).rejects.toMatchObject({
      code: 'ENOENT',
    })
  })
})

test('a refusal comes with the first input, when somebody can hear it', async () => {
  const parser = new FormParser({ headers: { 'content-type': 'text/plain' } })
  await settle()
  expect(await failure(parser.end())).toMatchObject({ code: 'ERR_FORM_UNSUPPORTED_TYPE' })
  const looped = await gather(new FormParser({ headers: { 'content-type': 'text/plain' } }).end())
  expect(looped.error.code).toBe('ERR_FORM_UNSUPPORTED_TYPE')
})

test.each([
  ['a listener', (parser) => parser.on('field', () => new Promise(() => {})).write('a&b&')],
  ['the listener of the last field', (parser) => parser.on('field', () => new Promise(() => {})).end('a')],
  ['a reader', (parser) => parser.pause().write(numbered(100))],
])('a signal fails a parser that waits for %s', async (_name, stall) => {
  const controller = new AbortController()
  const parser = new FormParser({ signal: controller.signal })
  stall(parser)
  await settle()
  controller.abort(new Error('enough'))
  expect(await failure(parser)).toBe(controller.signal.reason)
})

describe('collect, given a parser', () => {
  test('gives the map while listeners get the events', async () => {
    const { parser, seen } = listening()
    const form = await pipeline(Readable.from(['a=1&b', '=2&a=3']), parser, collect)
    expect([String(form), seen]).toEqual(['a=1&a=3&b=2', ['a=1', 'b=2', 'a=3']])
  })

  test('applies the collecting defaults only to limits left unset', async () => {
    const run = (options, count) =>
      pipeline(Readable.from(['a&'.repeat(count)]), new FormParser({ headers: FORM, ...options }), collect)
    expect((await run({}, 100_000)).size).toBe(1)
    await expect(run({}, 100_001)).rejects.toMatchObject({ code: 'ERR_FORM_TOO_MANY_FIELDS' })
    expect((await run({ limits: { fields: Infinity } }, 100_001)).size).toBe(1)
    const large = new FormParser({ headers: { ...FORM, 'content-length': 2 ** 25 + 1 } })
    await expect(collect(large.end())).rejects.toMatchObject({ code: 'ERR_FORM_BODY_TOO_LARGE' })
  })

  describe.each([
    ['not yet', (parser, body) => setImmediate(() => parser.end(body))],
    ['partly', (parser, body) => parser.write(body) && setImmediate(() => parser.end())],
    ['wholly', (parser, body) => parser.end(body)],
  ])('that has %s been fed', (_name, feed) => {
    test.each([
      ['fields', 3, 'TOO_MANY_FIELDS'],
      ['keyBytes', 2, 'KEY_TOO_LARGE'],
      ['valueBytes', 2, 'VALUE_TOO_LARGE'],
      ['bodyBytes', 13, 'BODY_TOO_LARGE'],
    ])('the stricter %s wins', async (name, size, code) => {
      const run = async (own, collects) => {
        const parser = new FormParser({ limits: { [name]: own } }).on('error', () => {})
        feed(parser, 'ab=%C3%A9&c&d')
        await Promise.resolve()
        return collect(parser, { limits: { [name]: collects } })
      }
      expect((await run(size, size)).size).toBe(3)
      await expect(run(99, size - 1)).rejects.toMatchObject({ code: `ERR_FORM_${code}` })
      await expect(run(size - 1, 99)).rejects.toMatchObject({ code: `ERR_FORM_${code}` })
    })
  })

  test('refuses one that streams values, or whose fields have gone by', async () => {
    await expect(collect(new FormParser({ stream: true }))).rejects.toThrow(TypeError)
    await expect(collect(new FormParser(), { charsetField: 'c' })).rejects.toThrow(TypeError)
    const { parser } = listening()
    parser.write('a&')
    await expect(collect(parser)).rejects.toMatchObject({ code: 'ERR_FORM_BODY_CONSUMED' })
  })
})

describe('a loop that is mixed with other ways of reading', () => {
  const piped = () => Readable.from(['a=1&b=2&c=3']).pipe(new FormParser())
  const find = (key) =>
    pipeline(Readable.from(['a=1&b=2&c=3']), new FormParser(), async (form) => {
      await turn()
      for await (const field of form) if (field.key === key) return field.value
    })

  test('may be left at the last field, and its pipeline succeeds', async () => {
    expect(await find('c')).toBe('3')
  })

  test('does not blame the sender when it is left earlier', async () => {
    await expect(find('a')).rejects.toMatchObject({ code: 'ERR_FORM_VALUE_SKIPPED' })
  })

  test('cannot be started again after that as if the form were empty', async () => {
    const parser = piped()
    for await (const _field of parser) break
    expect((await gather(parser)).error.code).toBe('ERR_FORM_VALUE_SKIPPED')
  })

  test('gets the rest after a read, and the parser closes', async () => {
    const parser = piped()
    await once(parser, 'readable')
    const keys = [parser.read().key]
    for await (const { key } of parser) keys.push(key)
    expect(keys).toEqual(['a', 'b', 'c'])
    await finished(parser)
  })

  test('collects the whole form after a wait for its first field', async () => {
    const parser = piped()
    await once(parser, 'readable')
    expect(String(await collect(parser))).toBe('a=1&b=2&c=3')
  })
})
