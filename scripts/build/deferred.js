// Dependencies that are large and seldom needed. Each is bundled by itself into dist/deferred/, and the code that
// imports it gets a stand-in that loads it on first use.
import { mkdirSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { build } from 'rolldown'
import { HIDDEN_GLOBALS } from './hidden-globals.js'

/** What is imported, and its name in stand-ins/ and dist/deferred/. */
const DEFERRED = new Map([
  ['@exodus/bytes/encoding.js', 'charsets'],
  ['mime-types', 'mime-types'],
])

export function deferDependencies() {
  return {
    name: 'defer-dependencies',
    resolveId(id) {
      if (DEFERRED.has(id)) return resolve(`scripts/build/stand-ins/${DEFERRED.get(id)}.js`)
      return id.startsWith('load:') ? { id, external: true } : null
    },
    // Only now is it known where the importer lies.
    renderChunk(code, { fileName }, { dir }) {
      const folder = relative(dirname(join(dir, fileName)), 'dist/deferred').replaceAll(sep, '/')
      return code.replace(/"load:([\w-]+)"/g, `"${folder}/load-$1.cjs"`)
    },
  }
}

/** A `require` of one of Node's modules would throw once a user has bundled it into an ES module. */
const builtinsWithoutRequire = {
  name: 'builtins-without-require',
  resolveId: (id) => (isBuiltin(id) ? `\0${id}` : null),
  load: (id) => (isBuiltin(id.slice(1)) ? `module.exports = process.getBuiltinModule('${id.slice(1)}')` : null),
}

/** What each `load:` import can load. Each costs a file at start-up, and puts all that it names in a user's bundle. */
const LOADERS = { core: ['charsets'], express: ['mime-types'] }

export function bundleDeferred() {
  mkdirSync('dist/deferred', { recursive: true })
  for (const [loader, names] of Object.entries(LOADERS)) {
    // A plain `require` in a CommonJS file is the one lazy, synchronous load that Node and all bundlers follow.
    const lines = names.map((name) => `exports['${name}'] = () => require('./${name}.cjs')\n`)
    writeFileSync(`dist/deferred/load-${loader}.cjs`, lines.join(''))
  }
  return Array.from(DEFERRED, ([input, name]) => {
    const output = { format: 'cjs', file: `dist/deferred/${name}.cjs` }
    return build({
      input,
      platform: 'node',
      transform: { inject: HIDDEN_GLOBALS },
      plugins: [builtinsWithoutRequire],
      output,
    })
  })
}
