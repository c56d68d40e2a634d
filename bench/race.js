// Times the rows' contenders side by side, after checking that each gives the right answer.
import assert from 'node:assert/strict'
import Benchmark from 'benchmark'
import { cut, makeBody, SHAPES, SIZES } from './bodies.js'
import * as contenders from './contenders.js'
import { FRESH_SHAPES } from './fresh-bodies.js'
import { LEGACY_SHAPES } from './legacy-bodies.js'
import { median } from './statistics.js'

const EVERY_SHAPE = { ...SHAPES, ...FRESH_SHAPES, ...LEGACY_SHAPES }
const ROUNDS = 7
const SAMPLE_MS = 12
/** A contender stops after three samples if they have taken this long. */
const PATIENCE_MS = 500

let touched = 0

/** Reads a character, so that a string which is still a rope gets paid for. */
function see(key, value) {
  touched = (touched + key.length + (value?.length > 0 ? value.charCodeAt(value.length - 1) : 0)) | 0
}

function grouped(pairs) {
  const groups = new Map()
  for (const [key, value] of pairs) groups.get(key)?.push(value) ?? groups.set(key, [value])
  return groups
}

function prepare(shapeName, sizeName) {
  const shape = EVERY_SHAPE[shapeName]
  const [size, chunkSize] = SIZES[sizeName]
  const body = makeBody(shape, size)
  const groups = grouped(body.pairs)
  const spread = (n) => body.pairs[Math.floor(((n + 0.5) / 20) * body.pairs.length)][0]
  const keys = Array.from({ length: 20 }, (_, n) => spread(n))
  const record = Object.fromEntries([...groups].map(([key, values]) => [key, values.length > 1 ? values : values[0]]))
  return {
    ...body,
    bareBrackets: shapeName === 'grid' && Buffer.from(body.text.replaceAll('%5B', '[').replaceAll('%5D', ']')),
    groups,
    keys,
    key: keys[10],
    record,
    chunks: cut(body.bytes, chunkSize),
    charset: shape.charset,
  }
}

function sameFields(pairs, { groups }) {
  const got = grouped(pairs)
  const same = (values, others) => values.length === others?.length && values.every((value, at) => value === others[at])
  return got.size === groups.size && [...groups].every(([key, values]) => same(values, got.get(key)))
}

const sameBytes = (seen, bytes) => Buffer.concat(seen.map(([chunk]) => chunk)).equals(bytes)

const CHECKS = {
  ALL_FIELDS: sameFields,
  LEGACY_FIELDS: sameFields,
  SOME_KEYS: (seen, { groups }) => seen.length === 20 && seen.every(([key, value]) => groups.get(key)[0] === value),
  ONE_KEY: (_seen, { groups, key }, result) => result === true || result === groups.get(key)[0],
  VALUE_BYTES: (seen, { pairs }) => sameBytes(seen, Buffer.from(pairs[0][1])),
  FILE_BYTES: (seen, { pairs }) => sameBytes(seen, Buffer.from(pairs[0][1], 'base64')),
  NESTED: (_seen, body, { rows }) =>
    sameFields(
      rows.flatMap((row, n) => Object.entries(row).map(([name, value]) => [`rows[${n}][${name}]`, value])),
      body,
    ),
  ENCODED: (_seen, body, result) => sameFields(new URLSearchParams(result), body),
}

function find(name) {
  const [kind, group] = Object.entries(contenders).find(([kind, group]) => kind in CHECKS && name in group)
  return { name, kind, run: group[name] }
}

async function check({ name, kind, run }, body) {
  const seen = []
  const result = await run(body, (key, value) => void seen.push([key, value]))
  assert(CHECKS[kind](seen, body, result), `${name} gave a wrong answer`)
}

/** Milliseconds for one call. */
async function sample({ kind, run }, body) {
  if (kind === 'ONE_KEY') {
    // Calls of under a microsecond need a loop that is calibrated against the clock.
    const fn = () => {
      const result = run(body)
      if (result !== true) see('', result)
    }
    return new Benchmark({ fn, minTime: SAMPLE_MS / 1000, maxTime: 0, minSamples: 1 }).run().stats.mean * 1000
  }
  const batch = Math.ceil(4000 / body.bytes.length)
  const start = performance.now()
  let calls = 0
  do {
    for (let call = 0; call < batch; call++) {
      const result = run(body, see)
      if (result instanceof Promise) await result
      else if (typeof result === 'string') see('', result)
    }
    calls += batch
  } while (performance.now() - start < SAMPLE_MS)
  return (performance.now() - start) / calls
}

/** MB/s of each contender, by name. */
async function timeAll(field, body) {
  for (const contender of field) await check(contender, body)
  const samples = field.map(() => [])
  for (let round = 0; round < ROUNDS; round++) {
    for (let turn = 0; turn < field.length; turn++) {
      // A different order each round, so that nobody always inherits the same rival's garbage.
      const at = (round % 2 ? field.length - 1 - turn + round : turn + round) % field.length
      if (round >= 3 && samples[at].reduce((sum, ms) => sum + ms) > PATIENCE_MS) continue
      await new Promise(setImmediate)
      samples[at].push(await sample(field[at], body))
    }
  }
  return Object.fromEntries(field.map(({ name }, at) => [name, body.bytes.length / median(samples[at]) / 1000]))
}

/** The rows, each with a cell for each of its bodies. */
export async function race(rows) {
  const results = rows.map((row) => ({ ...row, cells: [] }))
  const fieldOf = (entered) => [...new Set(entered.flatMap((row) => [row.ours, ...row.peers]))].map(find)
  for (const shape of Object.keys(EVERY_SHAPE)) {
    for (const size of ['100 B', '200 KB']) {
      const body = prepare(shape, size)
      if (!body.charset) await contenders.stirOptions(body)
      for (const contender of fieldOf(rows.filter((row) => row.shapes.includes(shape)))) await sample(contender, body)
    }
  }
  for (const size of Object.keys(SIZES)) {
    for (const shape of Object.keys(EVERY_SHAPE)) {
      const entered = results.filter((row) => row.shapes.includes(shape) && row.sizes.includes(size))
      if (entered.length === 0) continue
      const speeds = await timeAll(fieldOf(entered), prepare(shape, size))
      for (const { ours, peers, cells } of entered) {
        const peer = peers.reduce((best, name) => (speeds[name] > speeds[best] ? name : best))
        const peerSpeeds = Object.fromEntries(peers.map((name) => [name, speeds[name]]))
        cells.push({ shape, size, speed: speeds[ours], peer, peerSpeeds, ratio: speeds[ours] / speeds[peer] })
      }
    }
  }
  return results
}
