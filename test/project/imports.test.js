// Imports go one way, between files and between folders. Imports of types count too.
import { readdirSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { describe, expect, test } from 'vitest'

const FILES = readdirSync('src', { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => posix.join('src', ...name.split(/[\\/]/)))

const IMPORTS = FILES.flatMap((file) =>
  Array.from(readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']*)\.js'|'#platform'/g), ([, path]) => [
    file,
    path === undefined ? 'src/platform/node.ts' : posix.join(posix.dirname(file), `${path}.ts`),
  ]),
)

/** The first cycle that the edges form, as the list of its nodes. */
function findCycle(edges) {
  const cleared = new Set()
  const visit = (node, trail) => {
    if (trail.includes(node)) return [...trail.slice(trail.indexOf(node)), node]
    if (cleared.has(node)) return undefined
    for (const [from, to] of edges) {
      const cycle = from === node ? visit(to, [...trail, node]) : undefined
      if (cycle) return cycle
    }
    cleared.add(node)
    return undefined
  }
  return edges.reduce((cycle, [from]) => cycle ?? visit(from, []), undefined)
}

/** An import as an edge between the two files or folders that lie side by side where its paths part. */
function betweenSiblings([from, to]) {
  const [source, target] = [from.split('/'), to.split('/')]
  const depth = source.findIndex((name, at) => name !== target[at]) + 1
  return [source.slice(0, depth).join('/'), target.slice(0, depth).join('/')]
}

describe('imports in src/', () => {
  test('are found, and lead to files that exist', () => {
    expect(IMPORTS.length).toBeGreaterThan(FILES.length)
    expect(IMPORTS.filter(([, to]) => !FILES.includes(to))).toEqual([])
  })

  test('form no cycle among files or folders', () => {
    expect(findCycle(IMPORTS.map(betweenSiblings))).toBeUndefined()
  })

  test('would show one', () => {
    const imports = [
      ['src/a/one.ts', 'src/b/one.ts'],
      ['src/b/two.ts', 'src/a/two.ts'],
    ]
    expect(findCycle(imports.map(betweenSiblings))).toEqual(['src/a', 'src/b', 'src/a'])
  })
})
