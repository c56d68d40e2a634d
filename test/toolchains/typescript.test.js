// TypeScript 5, which still has the node10 resolution. What it emits is run too.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { run, tool, write } from './project.js'

const SOURCE = `
  import { fastify } from 'fastify'
  import { decode, FormError, type QueryMap } from 'formtap'
  import { urlencoded, type UrlencodedOptions } from 'formtap/express'
  import plugin, { type FormtapOptions } from 'formtap/fastify'
  import * as web from 'formtap/web'

  const form: QueryMap = web.decode('a=1')
  const options: FormtapOptions & UrlencodedOptions = { strictText: false }
  const app = fastify().register(plugin, options).post('/', { config: { formStream: {} } }, () => '')
  export function mistakes() {
    // @ts-expect-error
    decode(1)
    // @ts-expect-error
    app.register(plugin, { charset: 1 })
  }
  app.ready(() => console.log(form.get('a'), FormError === web.FormError, typeof urlencoded(options), app.hasPlugin('formtap')))`

const ASSIGNED = `
  import required = require('formtap/fastify')
  fastify().register(required, { bodyLimit: 1 } satisfies required.FormtapOptions)`

for (const [name, type, compilerOptions] of [
  ['node16, from CommonJS', 'commonjs', { module: 'node16', skipLibCheck: false }],
  ['node16, from an ES module', 'module', { module: 'node16' }],
  ['node10', 'commonjs', { module: 'commonjs', moduleResolution: 'node10', esModuleInterop: true }],
  ['node10, without esModuleInterop', 'commonjs', { module: 'commonjs', moduleResolution: 'node10' }],
  ['bundler', 'module', { module: 'esnext', moduleResolution: 'bundler' }],
]) {
  test(name, () => {
    const folder = name.replace(/\W/g, '')
    const shared = { strict: true, target: 'es2022', types: ['node'], skipLibCheck: true }
    write(folder, {
      'package.json': { type },
      'tsconfig.json': { compilerOptions: { ...shared, ...compilerOptions } },
      'main.ts': type === 'commonjs' ? SOURCE + ASSIGNED : SOURCE,
    })
    run(folder, tool('tsc'))
    assert.equal(run(folder, process.execPath, 'main.js'), '1 true function true\n')
  })
}
