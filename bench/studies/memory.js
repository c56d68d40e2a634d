import { table, verdict, whole } from '../markdown.js'
import { probe } from '../probe.js'
import { median } from '../statistics.js'

const GiB = 2 ** 30

export async function memory() {
  const base = await probe('peak', ['drain', 'base64', 4 * GiB])
  const rows = [['4 GiB through a pipe that only drains', whole(base), '', '']]
  for (const [label, way, shape] of [
    ['a streamed value of 4 GiB', 'value', 'base64'],
    ['the same, with a slow reader', 'slow value', 'base64'],
    ['the same, through a proxy (`fields` into `encodeStream`)', 'proxy', 'base64'],
    ['4 GiB of small fields, as events', 'events', 'short'],
    ['the same, with a slow listener', 'slow events', 'short'],
    ['the same, with a slow `for await` over `fields`', 'slow loop', 'short'],
  ]) {
    const peak = await probe('peak', [way, shape, 4 * GiB])
    rows.push([label, whole(peak), whole(peak - base), `48, ${verdict(peak - base <= 48)}`])
  }
  for (const peer of ['URLSearchParams', 'busboy']) {
    rows.push([`one value of 256 MiB in ${peer}`, whole(await probe('peak', [peer, 'plain', GiB / 4])), '', ''])
  }
  return table(['body and reader', 'peak RSS, MiB', 'over the pipe', 'target'], rows)
}

export async function held() {
  const shapes = ['short', 'repeat', 'grid', 'quotes']
  const rows = []
  for (const way of ['sample', 'collect', 'URLSearchParams', 'node:querystring', 'fast-querystring']) {
    rows.push([
      { sample: 'keeping 1 event in 1,000 (target: 2,560)', collect: '`collect`, with its index' }[way] ?? way,
    ])
    for (const shape of shapes) rows.at(-1).push(whole(await probe('held', [way, shape])))
  }
  return table(['bytes held per field', ...shapes], rows)
}

export async function imports() {
  const names = ['formtap', 'formtap/web', 'formtap/express', 'body-parser', 'qs', 'busboy', 'fast-querystring']
  const samples = names.map(() => [])
  for (let round = 0; round < 9; round++) {
    for (const [at, name] of names.entries()) samples[at].push(await probe('import', [name]))
  }
  return table(['import', ...names], [['ms', ...samples.map((ms) => median(ms).toFixed(1))]])
}
