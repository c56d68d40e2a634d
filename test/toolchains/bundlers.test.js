import assert from 'node:assert/strict'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { after, describe, test } from 'node:test'
import { runInNewContext } from 'node:vm'
import * as esbuild from 'esbuild'
import * as vite from 'vite'
import { at, run, write } from './project.js'

write('.', {
  'page.mjs': `import { decode } from 'formtap'
    report(decode('a=%C3%A9').get('a'))`,
  'server.mjs': `import { createServer } from 'node:http'
    import { get } from 'formtap'
    import { urlencoded } from 'formtap/express'
    const parse = urlencoded({ type: ['urlencoded', 'txt'] })
    const server = createServer((req, res) => parse(req, res, () => res.end(req.body.a)))
    server.listen(0, '127.0.0.1', async () => {
      const request = { method: 'POST', headers: { 'content-type': 'text/plain; charset=euc-kr' }, body: 'a=%8C%63' }
      const response = await fetch('http://127.0.0.1:' + server.address().port, request)
      console.log(await response.text(), get('a=%80', 'a', { charset: 'windows-1252' }))
      server.close()
    })`,
})

const BUNDLERS = {
  async esbuild(file, platform, format) {
    const options = { entryPoints: [at(file)], bundle: true, minify: true, write: false, platform, format }
    return (await esbuild.build(options)).outputFiles[0].text
  },
  async Vite(file, platform, format) {
    const rolldownOptions = { input: at(file), output: { format } }
    const build = { ssr: platform === 'node', minify: true, write: false, rolldownOptions }
    const config = { root: at(), configFile: false, logLevel: 'error', ssr: { noExternal: true }, build }
    return (await vite.build(config)).output[0].code
  },
}

/** No node_modules lies above it, so a bundle that runs here is whole. */
const elsewhere = mkdtempSync(join(tmpdir(), 'formtap-'))
after(() => rmSync(elsewhere, { recursive: true }))

for (const [name, bundle] of Object.entries(BUNDLERS)) {
  describe(name, () => {
    test("decode from 'formtap' runs without Node, in under 32 KB", async (context) => {
      const code = await bundle('page.mjs', 'browser', 'iife')
      const report = context.mock.fn()
      runInNewContext(code, { TextDecoder, TextEncoder, URL, report })
      assert.equal(report.mock.calls[0].arguments[0], 'é')
      context.diagnostic(`${Buffer.byteLength(code)} bytes`)
      assert(Buffer.byteLength(code) < 32_000)
    })

    for (const [format, file] of [
      ['esm', 'server.mjs'],
      ['cjs', 'server.cjs'],
    ]) {
      test(`formtap/express and legacy charsets run in ${file}`, async () => {
        writeFileSync(join(elsewhere, file), await bundle('server.mjs', 'node', format))
        assert.equal(run('.', process.execPath, join(elsewhere, file)), '똠 €\n')
      })
    }
  })
}
