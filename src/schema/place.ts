// Looks up a form key in a schema, so that a file can be judged before it is stored.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { toSlot } from '../nest/branch.js'
import { DEFAULT_DEPTH, type NestOptions } from '../nest/options.js'
import { toPath } from '../nest/split-key.js'
import {
  ANYTHING,
  anyOf,
  isFilePlace,
  type ListShape,
  memberShape,
  type Shape,
  shapeOf,
  Takes,
  takesFile,
  takesStructure,
  UNKNOWN,
} from './shape.js'

/** What a schema asks of the files under a key. A member is `undefined` where it sets no bound. */
export interface FileBounds {
  accept: string[] | undefined
  maxBytes: number | undefined
  /** The most files whose keys have the same {@link countingKey}. */
  maxCount: number | undefined
}

export interface Place {
  /** `undefined` where no file may go. */
  file: FileBounds | undefined
  /** Whether a JSON part there is parsed, even if it has a filename. */
  takesJson: boolean
}

/** What a schema provides for at a form key. In a union, the most lenient member decides. */
export function placeInSchema(schema: StandardSchemaV1, key: string, options: NestOptions): Place {
  const path = toPath(key, options.dots ?? true)
  if (path.length - 1 > (options.depth ?? DEFAULT_DEPTH)) return { file: undefined, takesJson: false }
  let shape = shapeOf(schema)
  // How many places share the key's counting key.
  let places = 1
  for (const [level, segment] of path.entries()) {
    const isCountedTogether = level > 0 && (segment === '' || (level === path.length - 1 && isIndex(segment)))
    if (isCountedTogether) places *= mostChildren(shape, segment)
    shape = childShape(shape, segment)
  }
  return { file: fileBounds(shape, places), takesJson: takesStructure(shape) && !takesFile(shape) }
}

/** The key in brackets, without a final `[]` or index. Files with the same one count against one `maxCount`. */
export function countingKey(key: string, options: NestOptions): string {
  return spell(toPath(key, options.dots ?? true))
}

/** As {@link countingKey}, with every other index as `[]`. A rule covers the keys that give the same one as its own. */
export function ruleKey(key: string): string {
  return spell(toPath(key, true).map((segment, level) => (level > 0 && isIndex(segment) ? '' : segment)))
}

/** The key without any index. A schema's conversion may bring all the keys that give the same one to one place. */
export function namesOfKey(key: string): string {
  return spell(toPath(key, true).filter((segment, level) => level === 0 || !isIndex(segment)))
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

function childShape({ takes, lists, objects }: Shape, segment: string): Shape {
  const items = isIndex(segment) ? lists.flatMap((list) => itemsAt(list, segment)) : []
  // An object that is sent without an index becomes a list of one.
  const wrapped = isIndex(segment) ? [] : lists.flatMap((list) => (list.prefix[0] ?? list.rest).objects)
  const members = [...objects, ...wrapped].map((object) => memberShape(object, segment))
  // Nothing is known of what lies below a place that JSON Schema cannot describe.
  return anyOf([...items, ...members, takes & Takes.Opaque ? ANYTHING : UNKNOWN])
}

/** How many children a place may have under indices such as this one. */
function mostChildren({ lists, objects }: Shape, index: string): number {
  const isRecord = objects.some((object) => memberShape(object, index) !== UNKNOWN)
  return isRecord ? Infinity : Math.max(1, ...lists.map((list) => list.maxItems))
}

function itemsAt({ prefix, rest }: ListShape, segment: string): Shape[] {
  return segment === '' ? [...prefix, rest] : [prefix[Number(segment)] ?? rest]
}

function fileBounds(shape: Shape, places: number): FileBounds | undefined {
  // A key that comes again makes a list, so it reaches a list's items as `[]` would.
  const lists = shape.lists.filter((list) => itemsAt(list, '').some(isFilePlace))
  const { takes, files } = anyOf([shape, ...lists.flatMap((list) => itemsAt(list, ''))])
  const maxCount =
    shape.takes & Takes.Opaque ? undefined : finite(places * Math.max(1, ...lists.map((list) => list.maxItems)))
  if (takes & Takes.Opaque) return { accept: undefined, maxBytes: undefined, maxCount }
  if (files.length === 0) return undefined
  const types = [...new Set(files.map((file) => file.type))]
  const accept = types.every((type) => type !== undefined) ? types : undefined
  return { accept, maxBytes: finite(Math.max(...files.map((file) => file.maxBytes))), maxCount }
}

function finite(bound: number): number | undefined {
  return bound === Infinity ? undefined : bound
}
