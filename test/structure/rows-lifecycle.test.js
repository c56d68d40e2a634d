import { getEventListeners } from 'node:events'
import http from 'node:http'
import { PassThrough } from 'node:stream'
import { gzipSync } from 'node:zlib'
import { rows } from 'formtap'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { asMultipart, outcome, pairsOf, tableOf, upTo, valuesOf } from '../support/rows.js'
import { deferred, post, serve, startPost } from '../support/servers.js'
import { cutInto, settle, turn } from '../support/tools.js'

describe('stopping and overlapping', () => {
  const DONE = { done: true, value: undefined }
  const later = z.string().refine(() => turn().then(() => true))

  function opened(text, options) {
    const source = new PassThrough()
    source.write(text)
    return { source, table: rows(source, 'r', options) }
  }

  test.each([0, 1, 2])('a signal stops it after %i rows', async (count) => {
    const stop = new AbortController()
    const { source, table } = opened('r[0]=a&r[1]=b&r[2]=c&', { signal: stop.signal })
    for (let at = 0; at < count; at++) await table.next()
    stop.abort(new Error('enough'))
    await expect(table.next()).rejects.toThrow('enough')
    expect([await table.next(), source.destroyed]).toEqual([DONE, true])
  })

  test.each([
    ['the source', 'r[0]=a&', undefined],
    ['a schema', 'r[0]=a&r[1]=b&', z.string().refine(() => new Promise(() => {}))],
  ])('a signal ends a wait for %s', async (_, text, schema) => {
    const stop = new AbortController()
    const step = opened(text, { signal: stop.signal, schema }).table.next()
    await settle()
    stop.abort(new Error('enough'))
    await expect(step).rejects.toThrow('enough')
  })

  test.each(['r[0]=a&r[1]=b', 'r[0]=a&r[1]=b&r[0]=c'])('leaves no listener on the signal after %s', async (body) => {
    const { signal } = new AbortController()
    expect(valuesOf(await outcome([body], { signal, schema: later }))).toEqual(['a', 'b'])
    expect(getEventListeners(signal, 'abort')).toEqual([])
  })

  test('leaving the loop releases the source, and gives no more', async () => {
    const { source, table } = opened('r[0]=a&r[1]=b&r[2]=c&')
    for await (const _ of table) break
    expect([await table.next(), source.destroyed]).toEqual([DONE, true])
  })

  test('return ends the calls that wait, without the row under way', async () => {
    const { table } = opened('r[0]=a&')
    const steps = [table.next(), table.next()]
    await settle()
    await table.return()
    expect(await Promise.all(steps)).toEqual([DONE, DONE])
  })

  test('reads no further than the loop has come', async () => {
    let made = 0
    function* endless() {
      for (;;) yield `r[${made++}]=${'x'.repeat(1000)}&`
    }
    const table = rows(endless(), 'r')
    await table.next()
    await settle()
    expect(made).toBeLessThan(10)
    await table.return()
  })

  test.each([undefined, later])('overlapping calls get the rows in the order of the calls', async (schema) => {
    for (const size of [1, 9, 1000]) {
      const table = rows(cutInto(tableOf(upTo(40)), [size]), 'r', { schema })
      const steps = []
      const worker = async () => {
        do steps.push(table.next())
        while (!(await steps.at(-1)).done)
      }
      await Promise.all(upTo(3, worker))
      const indices = (await Promise.all(steps)).map(({ value }) => value?.index)
      expect(indices).toEqual([...upTo(40, String), ...Array(3)])
    }
  })

  test('of overlapping calls, one gets the error', async () => {
    const table = rows([tableOf([0, 1, 0, 2])], 'r')
    const steps = await Promise.allSettled(upTo(4, () => table.next()))
    const seen = steps.map(({ value, reason }) => reason?.code ?? value.value?.index)
    expect(seen).toEqual(['0', '1', 'ERR_FORM_ROW_ORDER', undefined])
  })
})

describe('over HTTP', () => {
  test('reads both formats, and answers a fault on a connection that lives on', async () => {
    const port = await serve(async (req, res) => {
      const seen = await outcome(req, { multipart: true })
      res.end(JSON.stringify([seen.rows.length, seen.error?.code]))
    })
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 })
    onTestFinished(() => agent.destroy())
    const body = tableOf(upTo(20_000))
    const { bytes, options } = await asMultipart(pairsOf(body))
    expect((await post(port, `r[1]=&${body}`, { agent })).body).toEqual([2, 'ERR_FORM_ROW_ORDER'])
    expect(await post(port, bytes, { agent, headers: options.headers })).toMatchObject({
      body: [20_000, null],
      reused: true,
    })
    const headers = { 'content-encoding': 'gzip' }
    expect((await post(port, [gzipSync(body)], { agent, headers })).body).toEqual([20_000, null])
  })

  test('gives rows while the sender is at work, and fails when it leaves', async () => {
    const arrived = deferred()
    const socket = startPost(await serve((req) => arrived.resolve(rows(req, 'r'))), 1000)
    socket.write('r[0][a]=1&r[1][a]=2&')
    const table = await arrived
    expect((await table.next()).value).toEqual({ index: '0', value: { a: '1' } })
    socket.destroy()
    await expect(table.next()).rejects.toMatchObject({ code: 'ERR_FORM_ABORTED' })
  })
})
