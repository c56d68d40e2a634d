import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { chromium } from 'playwright-core'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

export const installed = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url))

export async function bundle(contents, options) {
  const stdin = { contents, resolveDir: ROOT }
  return (await build({ stdin, bundle: true, format: 'esm', write: false, ...options })).outputFiles[0].text
}

export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim()
  return chromium.launch({ executablePath, args: ['--disable-quic'] })
}

export function assertPassed({ passed, failures }) {
  assert.deepEqual(failures, [])
  assert(passed > 0)
}
