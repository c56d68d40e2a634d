// Studies that need a process to themselves run a probe: a script that answers through process.send.
import assert from 'node:assert/strict'
import { fork, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

export function startProbe(name, args, options) {
  const script = new URL(`probes/${name}.js`, import.meta.url)
  const child = fork(script, args.map(String), { execArgv: ['--expose-gc'], ...options })
  const answer = () =>
    new Promise((resolve, reject) => {
      const died = (status, signal) => reject(new Error(`The probe ${name} ${args} ended with ${signal ?? status}`))
      child.once('close', died).once('message', (message) => resolve(message, child.off('close', died)))
    })
  return { child, answer }
}

export async function probe(name, args, options) {
  const { child, answer } = startProbe(name, args, options)
  return answer().finally(() => child.kill())
}

/** Races some rows in a process of their own, which the command starts. */
export function raceIn([program, ...flags], rows, checkout) {
  const args = [...flags, fileURLToPath(new URL('probes/race.js', import.meta.url)), JSON.stringify({ rows, checkout })]
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' }
  const { status, stdout, error } = spawnSync(program, args, { env, stdio: ['ignore', 'pipe', 'inherit'] })
  assert(status === 0, error ?? `The race in ${program} failed`)
  return JSON.parse(stdout)
}

/** Linux only. Not `resourceUsage().maxRSS`, which starts at the size of the parent process. */
export const peakMiB = () => /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] / 1024

export function heldBytes() {
  globalThis.gc()
  globalThis.gc()
  const { heapUsed, external } = process.memoryUsage()
  return heapUsed + external
}

/** Watches the event loop. The function returned stops, and gives the longest time without a turn in ms. */
export function watchStalls() {
  let last = performance.now()
  let longest = 0
  const lap = () => {
    longest = Math.max(longest, performance.now() - last)
    last = performance.now()
  }
  const timer = setInterval(lap, 1)
  return () => {
    clearInterval(timer)
    lap()
    return longest
  }
}
