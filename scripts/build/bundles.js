// The three builds of the code. Whatever package.json does not list as a dependency or a peer is bundled.
import { readFileSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { build } from 'rolldown'
import { CALLABLE, callableEntries } from './callable.js'
import { bundleDeferred, deferDependencies } from './deferred.js'
import { ENTRIES, isCallable } from './entries.js'
import { HIDDEN_GLOBALS } from './hidden-globals.js'

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const INSTALLED = Object.keys({ ...dependencies, ...peerDependencies })

const SOURCES = Object.fromEntries(ENTRIES.map((entry) => [entry, `src/${entry}.ts`]))
const REQUIRABLE = Object.fromEntries(
  ENTRIES.map((entry) => [entry, (isCallable(entry) ? CALLABLE : '') + SOURCES[entry]]),
)

/** The signature library would be named after its folder, `dist`. */
const CHUNKS = {
  chunkFileNames: ({ facadeModuleId }) =>
    `chunks/${facadeModuleId?.includes('magic-bytes') ? 'signatures' : '[name]'}.js`,
  // Each file costs time at import, so all that the entries share goes into one.
  codeSplitting: { groups: [{ name: 'core', test: (id) => SHARED.test(relative('src', id)) }] },
}
const SHARED = /^(?!adapters|cli)\w+[\\/]|^(common|specimens)/

/** They are left where all that a file imported has been inlined, and esbuild warns of each. */
const dropBareImports = {
  name: 'drop-bare-imports',
  generateBundle(_options, chunks) {
    for (const chunk of Object.values(chunks)) chunk.code = chunk.code.replace(/^import "\..*";\n/gm, '')
  },
}

function bundle({ input, platform, inject = {}, output }) {
  return build({
    input,
    platform: 'neutral',
    external: (id) => id.startsWith('node:') || INSTALLED.some((name) => `${id}/`.startsWith(`${name}/`)),
    resolve: { alias: { '#platform': resolve(`src/platform/${platform}.ts`) }, mainFields: ['main'] },
    tsconfig: false,
    transform: { target: 'es2023', inject },
    plugins: [callableEntries(output.format), deferDependencies(), output.preserveModules && dropBareImports],
    onLog: (level, log, report) => report(level === 'warn' ? 'error' : level, log),
    // V8 runs the hot loops twice as fast on tables that are `const`.
    output: { topLevelVar: false, minifyInternalExports: false, comments: { jsdoc: false }, ...output },
  })
}

/** Gives the paths of all the files that went in. */
export async function bundleAll() {
  const results = await Promise.all([
    // For Node, Bun and Deno, whether they import or require.
    bundle({
      input: { ...REQUIRABLE, 'cli/main': 'src/cli/main.ts' },
      platform: 'node',
      output: { format: 'esm', dir: 'dist', ...CHUNKS },
    }),
    // For tools that cannot require an ES module, such as Jest.
    bundle({
      input: REQUIRABLE,
      platform: 'node',
      inject: HIDDEN_GLOBALS,
      output: { format: 'cjs', dir: 'dist/cjs', strict: true, ...CHUNKS },
    }),
    // For browsers and Workers: a file for each module, so that a bundler can leave out the tables of unused ones.
    bundle({
      input: SOURCES,
      platform: 'web',
      output: {
        format: 'esm',
        dir: 'dist/portable',
        preserveModules: true,
        preserveModulesRoot: 'src',
        entryFileNames: ({ name }) => `${name.replace(/.*(node_modules|scripts.build)/, 'vendor')}.js`,
      },
    }),
    ...bundleDeferred(),
  ])
  return results.flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? []))
}
