import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../support/folders.js'

test('the samples of docs/command-line.md print what the page shows', { timeout: 120_000 }, () => {
  const blocks = readFileSync('docs/command-line.md', 'utf8').matchAll(/^```console\n(.*?)^```/gms)
  const samples = Array.from(blocks).flatMap(([, block]) => block.split(/^\$ /m).slice(1))
  expect(samples.length).toBeGreaterThan(20)
  const env = { ...process.env, NODE: process.execPath, MAIN: resolve('dist/cli/main.js') }
  const options = { cwd: temporaryFolder(), env, encoding: 'utf8' }
  for (const sample of samples) {
    const [command, ...shown] = sample.trimEnd().split('\n')
    const printed = execFileSync('sh', ['-c', `formtap() { "$NODE" "$MAIN" "$@"; }\n${command}`], options)
    expect(printed.trimEnd(), command).toBe(shown.join('\n'))
  }
})
