import { Readable, Writable } from 'node:stream'
import { expect } from 'vitest'
import { run } from '../../src/cli/run.ts'
import { cutInto, everyCut } from './tools.js'

export const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))

export async function outcome(command, chunks, { terminal = false } = {}) {
  const printed = { out: [], err: [] }
  const sink = (name) =>
    new Writable({
      write(chunk, _, done) {
        printed[name].push(chunk)
        done()
      },
    })
  const stdin = Object.assign(Readable.from(chunks), { fd: 0 })
  const status = await run(command.split(' '), {
    stdin,
    stdout: Object.assign(sink('out'), { isTTY: terminal }),
    stderr: sink('err'),
    env: {},
  })
  return { status, out: String(Buffer.concat(printed.out)), err: String(Buffer.concat(printed.err)) }
}

/** The outcome, once it has been seen to be the same wherever the input is cut. */
export async function read(command, input) {
  const whole = bytes(input)
  const first = await outcome(command, [whole])
  const cuts = whole.length < 1000 ? everyCut(whole) : [1021, 65_536].map((size) => cutInto(whole, [size]))
  for (const chunks of cuts) expect(await outcome(command, chunks)).toEqual(first)
  return first
}

export const done = (out) => ({ status: 0, out, err: '' })
export const refused = (cause, out = '') => ({ status: 1, out, err: expect.stringMatching(cause) })
export const records = (...objects) => objects.map((object) => `${JSON.stringify(object)}\n`).join('')
