import assert from 'node:assert/strict'
import { mkdtempSync, rmSync, statfsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { table, whole } from '../markdown.js'
import { probe } from '../probe.js'
import { median } from '../statistics.js'

const GiB = 2 ** 30

async function peakMiB(way, shape, size) {
  if (!way.endsWith('disk')) return probe('peak', [way, shape, size])
  const { bavail, bsize } = statfsSync(tmpdir())
  assert(bavail * bsize > size + GiB, `The memory study needs ${size / GiB + 1} GiB free in ${tmpdir()}`)
  const directory = mkdtempSync(join(tmpdir(), 'formtap-'))
  const env = way === 'slow disk' ? { ...process.env, UV_THREADPOOL_SIZE: '1' } : process.env
  return probe('peak', [way, shape, size, directory], { env }).finally(() => rmSync(directory, { recursive: true }))
}

export async function memory() {
  const base = await peakMiB('drain', 'base64', 4 * GiB)
  const rows = [['4 GiB through a pipe that only drains', whole(base), '']]
  for (const [label, ...args] of [
    ['`receive` of a 4 GiB file to a directory, with `hash`', 'disk', 'base64', 4 * GiB],
    ['the same, on a slow disk', 'slow disk', 'base64', 4 * GiB],
    ['the same file through `FormParser`, with a slow reader', 'slow file', 'base64', 4 * GiB],
    ['a urlencoded value of 4 GiB, through a proxy (`fields` into `encodeStream`)', 'proxy', 'base64', 4 * GiB],
    ['1 GiB of small fields, with a slow `for await` over `fields`', 'slow loop', 'short', GiB],
    ['one value of 256 MiB in `URLSearchParams`', 'URLSearchParams', 'plain', GiB / 4],
  ]) {
    const peak = await peakMiB(...args)
    rows.push([label, whole(peak), whole(peak - base)])
  }
  return table(['body and reader', 'peak RSS, MiB', 'over the pipe'], rows)
}

export async function held() {
  const shapes = ['short', 'repeat', 'grid', 'quotes']
  const rows = []
  for (const way of ['sample', 'collect', 'URLSearchParams', 'node:querystring', 'fast-querystring']) {
    rows.push([{ sample: 'keeping 1 event in 1,000', collect: '`collect`, with its index' }[way] ?? way])
    for (const shape of shapes) rows.at(-1).push(whole(await probe('held', [way, shape])))
  }
  return table(['bytes held per field', ...shapes], rows)
}

export async function imports() {
  const names = ['formtap', 'busboy', 'formtap/express', 'body-parser', 'formtap/multer', 'multer']
  const samples = names.map(() => [])
  for (let round = 0; round < 11; round++) {
    for (const [at, name] of names.entries()) samples[at].push(await probe('import', [name]))
  }
  return table(['import', ...names], [['ms', ...samples.map((ms) => median(ms).toFixed(1))]])
}
