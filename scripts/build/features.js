// What a program that reads only urlencoded forms never calls is a third of the code, and V8 would parse it at every
// start. So in the build for Node it is a file of its own, which loads at the first call. To load synchronously, in a
// user's bundle too, it has to be CommonJS; as that cannot import the core, it is a function that is given it.
import { readFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { valueExportsOf } from './entries.js'

/** The modules through which the core reaches that code. They export only functions and classes. */
const DOORS = [
  'http/inflater',
  'multipart/tokenizer',
  'nest/nest',
  'nest/tree',
  'rows/rows',
  'schema/validate',
  'store/directory',
  'store/options',
  'store/receive',
  'write/base64',
  'write/encode-multipart',
  'write/encode-stream',
]
const PATHS = new Map(DOORS.map((door) => [resolve(`src/${door}.ts`), door]))
const BEHIND = /[\\/]src[\\/](nest|rows|schema|store|write)[\\/]/

export const FEATURES = '\0features'
const LOADER = '\0features-loader'
const STAND_IN = '\0stand-in:'

function standIn(name) {
  const real = `loadFeatures().${name}`
  if (!/^[A-Z]/.test(name)) return `export function ${name}(...args) { return ${real}(...args) }`
  return `export class ${name} {
    constructor(...args) { return new (${real})(...args) }
    static [Symbol.hasInstance](value) { return value instanceof ${real} }
  }`
}

export function deferFeatures() {
  return {
    name: 'defer-features',
    resolveId(id, importer) {
      if (id === FEATURES || id === LOADER) return id
      if (id === 'self:core') return { id, external: true }
      if (!id.startsWith('.') || importer === undefined || BEHIND.test(importer)) return null
      const door = PATHS.get(resolve(dirname(importer), id.replace(/js$/, 'ts')))
      return door ? STAND_IN + door : null
    },
    load(id) {
      if (id === FEATURES) return Array.from(PATHS.keys(), (path) => `export * from ${JSON.stringify(path)}`).join('\n')
      if (id === LOADER) return readFileSync('scripts/build/stand-ins/features.js', 'utf8')
      if (!id.startsWith(STAND_IN)) return null
      const standIns = valueExportsOf(id.slice(STAND_IN.length)).map(standIn)
      return [`import { loadFeatures } from '${LOADER}'`, ...standIns].join('\n')
    },
    generateBundle(_options, chunks) {
      const { code, imports } = chunks['features.js']
      if (imports.join() !== 'chunks/core.js') this.error(`The features import ${imports}, not only the core`)
      delete chunks['features.js']
      chunks['chunks/core.js'].code = chunks['chunks/core.js'].code.replace('"self:core"', '"./core.js"')
      const body = code
        .replace(/^import (\{.*\}) from .*$/m, (_, names) => `const ${names.replaceAll(' as ', ': ')} = core;`)
        .replace(/^export (\{.*\});$/m, 'return $1;')
      this.emitFile({
        type: 'asset',
        fileName: 'deferred/features.cjs',
        source: `"use strict";\nmodule.exports = (core) => {\n${body}\n};\n`,
      })
    },
  }
}
