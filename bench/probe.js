// Studies that need a process to themselves run a probe: a script that answers through process.send.
import { fork } from 'node:child_process'
import { readFileSync } from 'node:fs'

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
