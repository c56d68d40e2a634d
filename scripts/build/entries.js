// The entry points. Each `src/adapters/NAME/index.ts` is one, which package.json exports as `formtap/NAME`.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { parseSync } from 'rolldown/utils'

export const ADAPTERS = readdirSync('src/adapters').filter((name) => existsSync(`src/adapters/${name}/index.ts`))

/** Paths without an extension, the same under src/ and under each build's folder. */
export const ENTRIES = ['index', 'web', ...ADAPTERS.map((name) => `adapters/${name}/index`)]

function exportEntries(module) {
  const file = `src/${module}.ts`
  return parseSync(file, readFileSync(file, 'utf8')).module.staticExports.flatMap(({ entries }) => entries)
}

const nameOf = ({ exportName }) => (exportName.kind === 'Default' ? 'default' : (exportName.name ?? '*'))

/** The names of the values and types that an entry exports, but for those behind an `export *`. */
export const exportsOf = (entry) => exportEntries(entry).map(nameOf)

/** To `require`, such an entry is its default export, with the other exports as properties. */
export const isCallable = (entry) => exportsOf(entry).includes('default')
