import { table, whole } from '../markdown.js'
import { probe } from '../probe.js'
import { median } from '../statistics.js'

const GiB = 2 ** 30

export async function memory() {
  const base = await probe('peak', ['drain', 'base64', 4 * GiB])
  const rows = [['4 GiB through a pipe that only drains', whole(base), '']]
  for (const [label, way, shape] of [
    ['a multipart file of 4 GiB', 'file', 'base64'],
    ['the same, with a slow reader', 'slow file', 'base64'],
    ['a urlencoded value of 4 GiB, with a slow reader', 'slow value', 'base64'],
    ['the same, through a proxy (`fields` into `encodeStream`)', 'proxy', 'base64'],
    ['4 GiB of small fields, with a slow listener', 'slow events', 'short'],
    ['the same, with a slow `for await` over `fields`', 'slow loop', 'short'],
  ]) {
    const peak = await probe('peak', [way, shape, 4 * GiB])
    rows.push([label, whole(peak), whole(peak - base)])
  }
  const held = await probe('peak', ['URLSearchParams', 'plain', GiB / 4])
  rows.push(['one value of 256 MiB in `URLSearchParams`', whole(held), whole(held - base)])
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
  for (let round = 0; round < 21; round++) {
    for (const [at, name] of names.entries()) samples[at].push(await probe('import', [name]))
  }
  return table(['import', ...names], [['ms', ...samples.map((ms) => median(ms).toFixed(1))]])
}
