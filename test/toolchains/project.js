// A user's project: a folder outside the repository with the packed package installed, and this folder's tools above it.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { after } from 'node:test'
import { fileURLToPath, pathToFileURL } from 'node:url'

const here = (path) => fileURLToPath(new URL(path, import.meta.url))

const parent = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'formtap-')))
after(() => fs.rmSync(parent, { recursive: true }))
fs.symlinkSync(here('node_modules'), join(parent, 'node_modules'))

/** A path in the project. */
export const at = (...path) => join(parent, 'project', ...path)
export const load = (path) => import(pathToFileURL(at(path)))

/** Runs a program in a folder of the project, and gives its output. It must succeed. */
export function run(folder, program, ...args) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: at(folder), encoding: 'utf8' })
  assert.equal(status, 0, stdout + stderr)
  return stdout
}

export const tool = (name) => here(`node_modules/.bin/${name}`)

/** Writes files into a folder of the project. What is not a string is written as JSON. */
export function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(at(folder, name)), { recursive: true })
    fs.writeFileSync(at(folder, name), typeof content === 'string' ? content : JSON.stringify(content))
  }
}

write('.', { 'package.json': {} })
const tarball = run('.', 'npm', 'pack', '--silent', '--ignore-scripts', here('../..')).trim()
run('.', 'npm', 'install', '--prefer-offline', '--no-audit', `./${tarball}`)
