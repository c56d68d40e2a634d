// The processor time that a server spends on one whole upload, in all its threads and in the kernel.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { mkdtempSync, readdirSync, rmSync, unlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { prepare } from '../bodies/index.js'
import { UPLOAD_SHAPES } from '../bodies/uploads.js'
import { load, serve, toRequest } from '../client.js'
import { table, times, whole } from '../markdown.js'
import { geometricMean, median } from '../statistics.js'

const ROUNDS = 9
const SAMPLE_MS = 100
/** Code that runs once a request needs thousands of them before V8 has compiled it all. */
const WARM_UP_MS = { 'text only': 2000, 'a 30 KB file': 1400, '150 of 4 KB': 300 }

const PLAIN = ['multer', 'busboy', '@fastify/busboy']
const CHECKING = ['multer, then checks']

export const UPLOAD_ROWS = {
  memory: { title: 'To memory', peers: PLAIN },
  directory: { title: 'To a directory', peers: [...PLAIN, 'formidable'], onDisk: true },
  'checked-memory': { title: 'With `schema`, `accept` and `hash`, to memory', peers: CHECKING, checked: true },
  'checked-directory': { title: 'The same checks, to a directory', peers: CHECKING, checked: true, onDisk: true },
}

function makeUpload(shape) {
  const body = prepare(shape, 'as it is')
  const text = body.parts.filter(([, , filename]) => !filename)
  const files = body.parts.slice(text.length).map(([, bytes]) => bytes)
  const proof = `${Object.fromEntries(text).year} ${files.reduce((sum, { length }) => sum + length, 0)}`
  const digests = files.map((bytes) => createHash('sha256').update(bytes).digest('hex')).sort()
  return { shape, body, text, digests, request: toRequest(body, proof) }
}

async function check({ name, port }, { body, text, digests }, checked) {
  const init = { method: 'POST', headers: body.headers, body: body.bytes }
  const answer = await (await fetch(`http://127.0.0.1:${port}/describe`, init)).json()
  // Where a hash was asked for, the server gives it beside that of the stored bytes.
  const files = digests.map((digest) => (checked ? `${digest},${digest}` : digest))
  assert.deepEqual(answer, { text, files }, `${name} gave a wrong answer`)
}

/** Microseconds for each request. The files are removed here, so that no server pays for that. */
async function sample(server, { request }, ms, directory) {
  const before = await server.report()
  const requests = await load(server, request, ms)
  const after = await server.report()
  for (const file of readdirSync(directory)) unlinkSync(join(directory, file))
  return (after.user + after.system - before.user - before.system) / requests
}

/** For each upload, the median time of each server. */
async function measure(servers, bodies, checked, directory) {
  for (const upload of bodies) {
    for (const server of servers) {
      await check(server, upload, checked)
      await sample(server, upload, WARM_UP_MS[upload.shape] ?? 0, directory)
    }
  }
  const medians = []
  for (const upload of bodies) {
    // The large bodies have made V8 drop some compiled code, and compiling it again would count as processor time.
    for (const server of servers) await sample(server, upload, WARM_UP_MS[upload.shape] ?? 0, directory)
    const samples = new Map(servers.map((server) => [server, []]))
    for (let round = 0; round < ROUNDS; round++) {
      for (const server of round % 2 ? servers.toReversed() : servers) {
        samples.get(server).push(await sample(server, upload, SAMPLE_MS, directory))
      }
    }
    medians.push([...samples.values()].map(median))
  }
  return medians
}

export async function uploads(checkout, ids = Object.keys(UPLOAD_ROWS)) {
  const shapes = Object.keys(UPLOAD_SHAPES)
  const bodies = shapes.map(makeUpload)
  const lines = []
  for (const { title, peers, onDisk, checked } of ids.map((id) => UPLOAD_ROWS[id])) {
    const directory = mkdtempSync(join(tmpdir(), 'formtap-'))
    const rivals = checkout ? [{ name: 'receive', checkout }] : peers.map((name) => ({ name }))
    const servers = []
    try {
      for (const contender of [{ name: 'receive' }, ...rivals]) {
        const settings = JSON.stringify({ ...contender, checked, directory: onDisk && directory })
        servers.push({ name: contender.checkout ?? contender.name, ...(await serve('upload-server', [settings])) })
      }
      const medians = await measure(servers, bodies, checked, directory)
      const details = servers.map(({ name }, at) => [name, ...medians.map((micros) => whole(micros[at]))])
      console.log(`${table([`${title}, µs`, ...shapes], details)}\n`)
      const ratios = medians.map(([ours, ...theirs]) => Math.min(...theirs) / ours)
      const cells = ratios.map((ratio, at) => `${times(ratio)} (${whole(medians[at][0])})`)
      lines.push([title, ...cells, times(geometricMean(ratios)), times(Math.min(...ratios))])
    } finally {
      for (const server of servers) server.stop()
      rmSync(directory, { recursive: true, maxRetries: 3 })
    }
  }
  return table(['`receive`: ratio (its µs a request)', ...shapes, 'mean', 'worst'], lines)
}
