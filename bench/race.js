// Times the rows' contenders side by side, after checking that each gives the right answer.
import assert from 'node:assert/strict'
import { isRaced, prepare, SIZES } from './bodies/index.js'
import { check, find, load, warmUp } from './contenders/index.js'
import { Sampler } from './sampler.js'

const ROUNDS = 7
const SAMPLE_MS = 8
/** Code that runs once for each body, part or file needs many thousands of them before V8 has compiled it all. */
const WARM_UP_MS = 60
/** A peer that takes this many times as long as the fastest is not timed again. */
const HOPELESS = 2

/** What comes before the name of a contender that runs on the other checkout's build. */
const OTHER = 'the other build: '

const fastest = (names, samplers) => names.reduce((a, b) => (samplers[b].seconds < samplers[a].seconds ? b : a))

/** The samplers of the contenders, by name. */
async function timeAll(field, rows, body) {
  const samplers = {}
  const isBrief = body.parts || body.bytes.length < 9000
  for (const [name, contender] of field) {
    await check(contender, body)
    const rate =
      body.bytes.length > 1e6 && !isBrief ? 0 : await warmUp(contender, body, isBrief ? WARM_UP_MS : SAMPLE_MS)
    samplers[name] = new Sampler(contender, body, Math.max(1, Math.round(rate * SAMPLE_MS)))
  }
  const matters = (name) =>
    rows.some(
      ({ ours, peers }) =>
        name === ours ||
        (peers.includes(name) && samplers[name].seconds < HOPELESS * samplers[fastest(peers, samplers)].seconds),
    )
  let names = Object.keys(samplers)
  for (let round = 0; round < ROUNDS; round++) {
    if (round >= 2) names = names.filter(matters)
    // A different order each round, so that nobody always inherits the same rival's garbage.
    const first = (round >> 1) % names.length
    const order = [...names.slice(first), ...names.slice(0, first)]
    for (const name of round % 2 ? order.reverse() : order) await samplers[name].sample()
  }
  return samplers
}

/** The rows, each with a cell for each of its bodies. With a `checkout`, the one peer is formtap as built there. */
export async function race(rows, checkout) {
  const contender = (name) => (name.startsWith(OTHER) ? find(name.slice(OTHER.length), checkout) : find(name))
  const results = []
  for (const row of rows) {
    assert(await find(row.ours), `This build has no ${row.ours}`)
    const peers = checkout ? [OTHER + row.ours] : row.peers
    if (!checkout || (await contender(peers[0]))) results.push({ ...row, peers, cells: [] })
    else console.error(`${row.id} is left out, since the other build has no ${row.ours}`)
  }

  const heats = []
  for (const size of Object.keys(SIZES)) {
    for (const shape of new Set(results.flatMap((row) => row.shapes))) {
      const entered = results.filter((row) => row.shapes.includes(shape) && row.sizes.includes(size))
      if (entered.length === 0 || !isRaced(shape, size)) continue
      const field = new Map()
      for (const name of entered.flatMap((row) => [row.ours, ...row.peers])) field.set(name, await contender(name))
      heats.push({ shape, size, entered, field })
    }
  }

  const builds = await Promise.all([...new Set([undefined, checkout])].map((from) => load('urlencoded', from)))
  for (const { shape, size, field } of heats.filter((heat) => heat.size !== '4 MB')) {
    const body = prepare(shape, size)
    if (body.pairs && !body.charset) for (const { stirOptions } of builds) await stirOptions(body)
    for (const contender of field.values()) await warmUp(contender, body, SAMPLE_MS)
  }
  for (const { shape, size, entered, field } of heats) {
    const body = prepare(shape, size)
    const samplers = await timeAll(field, entered, body)
    for (const { ours, peers, cells } of entered) {
      const [us, them] = [samplers[ours], samplers[fastest(peers, samplers)]]
      const speed = body.bytes.length / us.seconds / 1e6
      // The relative errors of a quotient add in quadrature.
      cells.push({ shape, size, speed, ratio: them.seconds / us.seconds, margin: Math.hypot(us.margin, them.margin) })
    }
  }
  return results
}
