import assert from 'node:assert/strict'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

export const installed = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url))

export async function bundle(contents, options) {
  const stdin = { contents, resolveDir: ROOT }
  return (await build({ stdin, bundle: true, format: 'esm', write: false, ...options })).outputFiles[0].text
}

export function assertPassed({ passed, failures }) {
  assert.deepEqual(failures, [])
  assert(passed > 0)
}
