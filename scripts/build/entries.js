// The entry points. Each `src/adapters/NAME/index.ts` is one, which package.json exports as `formtap/NAME`.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { parseSync } from 'rolldown/utils'

export const ADAPTERS = readdirSync('src/adapters').filter((name) => existsSync(`src/adapters/${name}/index.ts`))

/** Paths without an extension, the same under src/ and under each build's folder. */
export const ENTRIES = ['index', 'web', ...ADAPTERS.map((name) => `adapters/${name}/index`)]

/** The names of the values and types that an entry exports, but for those behind an `export *`. */
export function exportsOf(entry) {
  const file = `src/${entry}.ts`
  const { staticExports } = parseSync(file, readFileSync(file, 'utf8')).module
  return staticExports
    .flatMap(({ entries }) => entries)
    .map(({ exportName }) => (exportName.kind === 'Default' ? 'default' : (exportName.name ?? '*')))
}

/** To `require`, such an entry is its default export, with the other exports as properties. */
export const isCallable = (entry) => exportsOf(entry).includes('default')
