// Each file costs time at start-up, so all that `formtap` needs goes into one, which the other entries share.
import { resolve } from 'node:path'

const HELPERS_IMPORT = /^import .* from "\.\/rolldown-runtime\.js";\n/m
const BUILTIN_IMPORT = /^import (\{.*\}|[\w$]+) from ("node:.*");$/gm

/** What the deferred features have in common with an adapter or the command line. */
const SHARED = ['nest/branch', 'nest/guards']

export function coreChunk() {
  const core = new Set(['index', ...SHARED].map((module) => resolve(`src/${module}.ts`)))
  const groups = [{ name: 'core', test: (id) => core.has(id) }]
  return {
    name: 'core-chunk',
    outputOptions: (options) => ({ ...options, chunkFileNames: 'chunks/[name].js', codeSplitting: { groups } }),
    buildEnd() {
      for (const id of core) for (const imported of this.getModuleInfo(id)?.importedIds ?? []) core.add(imported)
    },
    generateBundle(_options, { 'chunks/core.js': chunk, 'chunks/rolldown-runtime.js': helpers }) {
      chunk.code = chunk.code
        // rolldown lets its few helpers join no group, so the core gets a copy.
        .replace(HELPERS_IMPORT, () => helpers.code.replace(/^export .*\n/m, ''))
        // Importing one of Node's modules wraps it in an ES module, and runs all its lazy getters.
        .replace(
          BUILTIN_IMPORT,
          (_, names, id) => `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${id});`,
        )
    },
  }
}
