// Bytes that stay in memory for each field that is kept.
import querystring from 'node:querystring'
import fastQuerystring from 'fast-querystring'
import { collect, Tokenizer } from 'formtap'
import { cut, makeBody, SHAPES } from '../bodies/usual.js'
import { heldBytes } from '../probe.js'

// One curly quote in a run of ASCII makes its whole string two bytes a character, which is the worst case.
function* quotes(random) {
  for (let n = 0; ; n++) yield [`a_rather_long_key_${n}`, `${random.words(4)}’s`]
}

const [way, shape] = process.argv.slice(2)
const { bytes, pairs } = makeBody({ ...SHAPES, quotes }[shape], way === 'sample' ? 32e6 : 2e6)

const WAYS = {
  sample() {
    const kept = []
    let count = 0
    new Tokenizer({ field: (...field) => count++ % 1000 || kept.push(field) }).end(bytes)
    return kept
  },
  async collect() {
    const form = await collect(cut(bytes, 65_536))
    return form.size && form
  },
  URLSearchParams: () => new URLSearchParams(bytes.toString()),
  'node:querystring': () => querystring.parse(bytes.toString(), '&', '=', { maxKeys: 0 }),
  'fast-querystring': () => fastQuerystring.parse(bytes.toString()),
}

const fields = way === 'sample' ? pairs.length / 1000 : pairs.length
pairs.length = 0
const results = []
const keep = async () => void results.push(await WAYS[way]())
await keep()
heldBytes()
const before = heldBytes()
for (let round = 0; round < 4; round++) await keep()
await new Promise(setImmediate)
process.send((heldBytes() - before) / 4 / fields, () => results.length)
