// The declarations: TypeScript's own in dist/, and a copy in dist/cjs/, which is read as CommonJS.
import { execSync } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { ENTRIES, exportsOf, isCallable } from './entries.js'

export function writeTypes() {
  execSync('tsc', { stdio: 'inherit' })
  rmSync('dist/cli', { recursive: true })
  for (const file of readdirSync('dist', { recursive: true }).filter((name) => name.endsWith('.d.ts'))) {
    const platform = `./${'../'.repeat(file.split(sep).length - 1)}platform/node.js`
    const text = readFileSync(join('dist', file), 'utf8').replace(/(?<=['"])#platform(?=['"])/g, platform)
    mkdirSync(dirname(join('dist/cjs', file)), { recursive: true })
    for (const folder of ['dist', 'dist/cjs']) writeFileSync(join(folder, file), text)
  }
  writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n')
  ENTRIES.filter(isCallable).forEach(declareCallable)
}

/** Only a function can merge with a namespace that has both values and types. */
function declareCallable(entry) {
  const names = exportsOf(entry).filter((name) => name !== 'default')
  if (names.includes('*')) throw new Error(`src/${entry}.ts has a default export, so it must name all its exports`)
  const file = `dist/cjs/${entry}.d.ts`
  renameSync(file, join(dirname(file), 'exports.d.ts'))
  writeFileSync(
    file,
    `import { ${['default as main', ...names].join(', ')} } from './exports.js';
declare function callable(...args: Parameters<typeof main>): ReturnType<typeof main>;
declare namespace callable {
    export { ${['callable as default', ...names].join(', ')} };
}
export = callable;
`,
  )
}
