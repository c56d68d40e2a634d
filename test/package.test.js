// The package as users get it. Installing takes a while and needs a registry, so `npm test` leaves this out.
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'

const root = fs.mkdtempSync(join(tmpdir(), 'formtap-'))
afterAll(() => fs.rmSync(root, { recursive: true }))

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' })

/** The compiler's complaints about some files. */
function typeErrors(cwd, files, ...flags) {
  const args = [
    '--ignoreConfig',
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    ...flags,
    ...files,
  ]
  const { status, stdout } = spawnSync(resolve('node_modules/.bin/tsc'), args, { cwd, encoding: 'utf8' })
  return status === 0 ? '' : stdout || `status ${status}`
}

describe.each([
  ['tarball', () => join(root, run('.', 'npm', 'pack', '--silent', '--pack-destination', root).trim())],
  ['git', () => `git+${pathToFileURL('.')}`],
])('installed from a %s', (name, locate) => {
  const app = join(root, name)
  beforeAll(() => {
    fs.mkdirSync(app)
    fs.writeFileSync(join(app, 'package.json'), '{ "type": "module" }')
    run(app, 'npm', 'install', locate())
  }, 300_000)

  test('it parses through import, require and its command, with no framework installed', () => {
    const use = "console.log(formtap.get('a=%E9', 'a', { charset: 'latin1' }), typeof urlencoded())"
    const imported = `import * as formtap from 'formtap'; import { urlencoded } from 'formtap/express'; ${use}`
    const required = `const formtap = require('formtap'), { urlencoded } = require('formtap/express'); ${use}`
    expect(run(app, process.execPath, '--input-type=module', '-e', imported)).toBe('é function\n')
    expect(run(app, process.execPath, '--input-type=commonjs', '-e', required)).toBe('é function\n')
    expect(run(app, join(app, 'node_modules/.bin/formtap'), 'escape', 'a b')).toBe('a+b\n')
  })

  test('its types hold for Node, for require and for browsers', () => {
    for (const peer of ['@types', '@valibot', 'arktype', 'express', 'fastify', 'valibot', 'vitest', 'zod'])
      fs.symlinkSync(resolve('node_modules', peer), join(app, 'node_modules', peer))
    fs.cpSync('test/types', app, { recursive: true })
    fs.writeFileSync(
      join(app, 'required.cts'),
      "import formtap = require('formtap')\nformtap.get('a', 'a') satisfies string",
    )
    expect(typeErrors(app, ['api.ts', 'schema.ts'], '--types', 'node', '--lib', 'es2023', '--skipLibCheck')).toBe('')
    expect(typeErrors(app, ['required.cts'], '--types', 'node', '--lib', 'es2023')).toBe('')
    expect(typeErrors(app, ['browser.ts'], '--types', '', '--lib', 'es2023,dom')).toBe('')
  })
})

test("the docs' code samples compile", () => {
  const folder = join(root, 'tarball')
  const pages = ['README.md', ...fs.readdirSync('docs').map((page) => `docs/${page}`)]
  const samples = pages.flatMap((page) =>
    Array.from(fs.readFileSync(page, 'utf8').matchAll(/^```[jt]s\n(.*?)^```/gms), ([, code], at) => {
      const file = `${page.replace(/\W/g, '-')}-${at + 1}.ts`
      fs.writeFileSync(join(folder, file), `${code}\nexport {}`)
      return file
    }),
  )
  expect(samples.length).toBeGreaterThan(0)
  expect(
    typeErrors(folder, ['docs-context.d.ts', ...samples], '--types', 'node', '--lib', 'es2023', '--skipLibCheck'),
  ).toBe('')
})
