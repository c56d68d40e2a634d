// Times the rows' contenders side by side, after checking that each gives the right answer.
import assert from 'node:assert/strict'
import { prepare, SIZES } from './bodies/index.js'
import { CHECKS } from './checks.js'
import * as floors from './contenders/floors.js'
import * as multipart from './contenders/multipart.js'
import * as structured from './contenders/structured.js'
import * as urlencoded from './contenders/urlencoded.js'
import { median } from './statistics.js'

const GROUPS = [urlencoded, multipart, structured, floors].flatMap(Object.entries).filter(([kind]) => kind in CHECKS)
const ROUNDS = 7
const SAMPLE_MS = 15
/** Code that runs once for each body, part or file needs many thousands of them before V8 has compiled it all. */
const WARM_UP_MS = 150
/** A contender stops after three samples if they have taken this long. */
const PATIENCE_MS = 500

let touched = 0

/** Reads a character, so that a string which is still a rope gets paid for. */
function see(key, value) {
  touched = (touched + key.length + (value?.length > 0 ? value.charCodeAt(value.length - 1) : 0)) | 0
}

function seeChunk(chunk) {
  touched = (touched + chunk.length + chunk[0]) | 0
}

function seeFile(key, filename) {
  see(key, filename)
  return seeChunk
}

function find(name) {
  const [kind, group] = GROUPS.find(([, contenders]) => name in contenders)
  return { name, kind, run: group[name] }
}

async function check({ name, kind, run }, body) {
  const seen = []
  const keepFile = (key, filename) => {
    const chunks = []
    seen.push([key, chunks, filename])
    return (chunk) => void chunks.push(chunk)
  }
  const result = await run(body, (key, value) => void seen.push([key, value]), keepFile)
  assert(await CHECKS[kind](seen, body, result), `${name} gave a wrong answer`)
}

/** Milliseconds for one call. */
async function sample({ run }, body, ms) {
  const batch = Math.ceil(8000 / body.bytes.length)
  const start = performance.now()
  let calls = 0
  do {
    for (let call = 0; call < batch; call++) {
      const result = run(body, see, seeFile)
      if (result instanceof Promise) await result
      else if (typeof result === 'string') see('', result)
    }
    calls += batch
    // What a stream does after its last field, such as closing, is paid for here at the latest.
    if (calls % (8 * batch) === 0) await new Promise(process.nextTick)
  } while (performance.now() - start < ms)
  return (performance.now() - start) / calls
}

/** MB/s of each contender, by name. */
async function timeAll(field, body) {
  for (const contender of field) await check(contender, body)
  const isBrief = body.parts || body.bytes.length < 9000
  if (isBrief) for (const contender of field) await sample(contender, body, WARM_UP_MS)
  const samples = field.map(() => [])
  for (let round = 0; round < ROUNDS; round++) {
    for (let turn = 0; turn < field.length; turn++) {
      // A different order each round, so that nobody always inherits the same rival's garbage.
      const at = (round % 2 ? field.length - 1 - turn + round : turn + round) % field.length
      if (round >= 3 && samples[at].reduce((sum, ms) => sum + ms) > PATIENCE_MS) continue
      await new Promise(setImmediate)
      samples[at].push(await sample(field[at], body, SAMPLE_MS))
    }
  }
  return Object.fromEntries(field.map(({ name }, at) => [name, body.bytes.length / median(samples[at]) / 1000]))
}

/** The rows, each with a cell for each of its bodies. */
export async function race(rows) {
  const results = rows.map((row) => ({ ...row, cells: [] }))
  const shapes = [...new Set(rows.flatMap((row) => row.shapes))]
  const heats = Object.keys(SIZES)
    .flatMap((size) => shapes.map((shape) => ({ size, shape })))
    .map((heat) => ({
      ...heat,
      entered: results.filter((row) => row.shapes.includes(heat.shape) && row.sizes.includes(heat.size)),
    }))
    .filter(({ entered }) => entered.length > 0)
  const fieldOf = (entered) => [...new Set(entered.flatMap((row) => [row.ours, ...row.peers]))].map(find)

  for (const { shape, size, entered } of heats.filter((heat) => heat.size !== '8 MB')) {
    const body = prepare(shape, size)
    if (body.pairs && !body.charset) await urlencoded.stirOptions(body)
    for (const contender of fieldOf(entered)) await sample(contender, body, SAMPLE_MS)
  }
  for (const { shape, size, entered } of heats) {
    const speeds = await timeAll(fieldOf(entered), prepare(shape, size))
    for (const { ours, peers, cells } of entered) {
      const peer = peers.reduce((best, name) => (speeds[name] > speeds[best] ? name : best))
      const peerSpeeds = Object.fromEntries(peers.map((name) => [name, speeds[name]]))
      cells.push({ shape, size, speed: speeds[ours], peer, peerSpeeds, ratio: speeds[ours] / speeds[peer] })
    }
  }
  return results
}
