// Looks up a form key in a schema, so that a file can be judged before it is stored.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { toSlot } from '../nest/branch.js'
import { DEFAULT_DEPTH, type NestOptions } from '../nest/options.js'
import { toPath } from '../nest/split-key.js'
import { type ListShape, memberShape, type Shape, shapeOf, Takes, takesFile, takesStructure } from './shape.js'

/** What a schema asks of the files under a key. A member is `undefined` where it sets no bound. */
export interface FileRule {
  accept: string[] | undefined
  maxBytes: number | undefined
  /** The most files whose keys have the same {@link countingKey}. */
  maxCount: number | undefined
}

export interface Place {
  /** `undefined` where no file may go. */
  file: FileRule | undefined
  /** Whether a JSON part there is parsed, even if it has a filename. */
  takesJson: boolean
}

/** The shapes that a key may lead to, each with the number of such places that share its counting key. */
type Reached = Map<Shape, number>

/** What a schema provides for at a form key. In a union, the most lenient member decides. */
export function placeInSchema(schema: StandardSchemaV1, key: string, options: NestOptions): Place {
  const path = toPath(key, options.dots ?? true)
  if (path.length - 1 > (options.depth ?? DEFAULT_DEPTH)) return { file: undefined, takesJson: false }
  let reached: Reached = new Map([[shapeOf(schema), 1]])
  for (const [level, segment] of path.entries()) {
    const isCountedTogether = level > 0 && (segment === '' || (level === path.length - 1 && isIndex(segment)))
    reached = descend(reached, segment, isCountedTogether)
  }
  const shapes = [...reached.keys()]
  return { file: fileRule(reached), takesJson: shapes.some(takesStructure) && !shapes.some(takesFile) }
}

/** The key in brackets, without a final `[]` or index. Files with the same one count against one `maxCount`. */
export function countingKey(key: string, options: NestOptions): string {
  return spell(toPath(key, options.dots ?? true))
}

/** As {@link countingKey}, with every other index as `[]`. A rule covers the keys that give the same one as its own. */
export function ruleKey(key: string): string {
  return spell(toPath(key, true).map((segment, level) => (level > 0 && isIndex(segment) ? '' : segment)))
}

/** The `path` of an issue with an input. Indices are numbers, and a `[]` is left out, since it names no index. */
export function pathOfKey(key: string, options: NestOptions): PropertyKey[] {
  const [name, ...segments] = toPath(key, options.dots ?? true)
  return key === '' ? [] : [name, ...segments.filter((segment) => segment !== '').map(toSlot)]
}

/** Whether a segment chooses an item of a list, by its number or as `[]`. */
function isIndex(segment: string): boolean {
  return segment === '' || typeof toSlot(segment) === 'number'
}

function spell([name, ...segments]: string[]): string {
  if (segments.length > 0 && isIndex(segments[segments.length - 1])) segments.pop()
  return name + segments.map((segment) => `[${segment}]`).join('')
}

function descend(reached: Reached, segment: string, isCountedTogether: boolean): Reached {
  const next: Reached = new Map()
  for (const [shape, count] of reached) {
    // Nothing is known of what lies below a place that JSON Schema cannot describe.
    if (shape.takes & Takes.Opaque) reach(next, shape, Infinity)
    for (const object of shape.objects) reach(next, memberShape(object, segment), isCountedTogether ? Infinity : count)
    for (const list of shape.lists) {
      if (isIndex(segment)) {
        for (const item of itemsAt(list, segment)) reach(next, item, isCountedTogether ? count * list.maxItems : count)
      } else {
        // An object that is sent without an index becomes a list of one.
        for (const object of (list.prefix[0] ?? list.rest).objects) reach(next, memberShape(object, segment), count)
      }
    }
  }
  return next
}

function reach(reached: Reached, shape: Shape, count: number): void {
  if (count > (reached.get(shape) ?? 0)) reached.set(shape, count)
}

function itemsAt({ prefix, rest }: ListShape, segment: string): Shape[] {
  return segment === '' ? [...prefix, rest] : [prefix[Number(segment)] ?? rest]
}

function fileRule(reached: Reached): FileRule | undefined {
  // A key that comes again makes a list, so it reaches a list's items as `[]` would.
  const places = new Map(reached)
  for (const [shape, count] of reached) {
    if (shape.takes & Takes.Opaque) places.set(shape, Infinity)
    for (const list of shape.lists) for (const item of itemsAt(list, '')) reach(places, item, count * list.maxItems)
  }
  const types = new Set<string | undefined>()
  let maxBytes = 0
  let maxCount = 0
  for (const [{ takes, files }, count] of places) {
    for (const file of takes & Takes.Opaque ? [{ type: undefined, maxBytes: Infinity }] : files) {
      types.add(file.type)
      maxBytes = Math.max(maxBytes, file.maxBytes)
      maxCount = Math.max(maxCount, count)
    }
  }
  if (types.size === 0) return undefined
  const accept = types.has(undefined) ? undefined : ([...types] as string[])
  return { accept, maxBytes: finite(maxBytes), maxCount: finite(maxCount) }
}

function finite(bound: number): number | undefined {
  return bound === Infinity ? undefined : bound
}
