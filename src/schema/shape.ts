// What a schema wants at each place, worked out once from its JSON Schema.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { alternativesOf, type JsonSchema, type Keywords, typesOf } from './json-schema.js'
import { describeSchema } from './libraries.js'

/** The kinds of single value that a place takes. They combine. */
export const enum Takes {
  AnyText = 1,
  Number = 2,
  Boolean = 4,
  Null = 8,
  /** Something that JSON Schema cannot express, which may be a file. */
  Opaque = 16,
  /** What was sent, unconverted, since the user's own function converts it. */
  AsSent = 32,
}

/** One kind of file that a place takes. */
export interface FileShape {
  type: string | undefined
  maxBytes: number
}

export interface Shape {
  takes: number
  /** The values that it lists, as an enum or a constant. */
  literals: Set<unknown>
  /** Whether the schema puts a value of its own in place of a missing one. */
  hasDefault: boolean
  files: FileShape[]
  lists: ListShape[]
  objects: ObjectShape[]
}

export interface ListShape {
  /** The places of a tuple. */
  prefix: Shape[]
  rest: Shape
  minItems: number
  maxItems: number
}

export interface ObjectShape {
  properties: Map<string, Shape>
  patterns: [RegExp, Shape][]
  rest: Shape
  required: string[]
  /** Its properties that every ordinary object inherits, such as `constructor`. */
  inherited: string[]
}

/** For a place of which the schema says nothing. What the form has there stays as it is. */
export const UNKNOWN: Shape = { ...emptyShape(), takes: Takes.AnyText }
/** For a place where the schema allows anything, files too, or which it cannot describe at all. */
export const ANYTHING: Shape = { ...emptyShape(), takes: Takes.AnyText | Takes.Opaque }

const SCALARS = new Map([
  ['string', Takes.AnyText],
  ['number', Takes.Number],
  ['boolean', Takes.Boolean],
  ['null', Takes.Null],
])

const shapes = new WeakMap<StandardSchemaV1, Shape>()

export function shapeOf(schema: StandardSchemaV1): Shape {
  let shape = shapes.get(schema)
  if (shape === undefined) {
    const root = describeSchema(schema)
    shape = root === undefined ? ANYTHING : new ShapeReader(root).read(root)
    shapes.set(schema, shape)
  }
  return shape
}

/** The shape that takes whatever any of these does. */
export function anyOf(choices: Shape[]): Shape {
  const known = choices.filter((shape) => shape !== UNKNOWN)
  if (known.length <= 1) return known[0] ?? UNKNOWN
  return {
    takes: known.reduce((takes, shape) => takes | shape.takes, 0),
    literals: new Set(known.flatMap((shape) => [...shape.literals])),
    hasDefault: known.some((shape) => shape.hasDefault),
    files: known.flatMap((shape) => shape.files),
    lists: [...new Set(known.flatMap((shape) => shape.lists))],
    objects: [...new Set(known.flatMap((shape) => shape.objects))],
  }
}

/** The list that takes whatever any of these does. */
export function mergeLists(lists: ListShape[]): ListShape {
  if (lists.length === 1) return lists[0]
  const length = Math.max(...lists.map((list) => list.prefix.length))
  return {
    prefix: Array.from({ length }, (_, place) => anyOf(lists.map((list) => list.prefix[place] ?? list.rest))),
    rest: anyOf(lists.map((list) => list.rest)),
    minItems: Math.min(...lists.map((list) => list.minItems)),
    maxItems: Math.max(...lists.map((list) => list.maxItems)),
  }
}

/** The one of `Takes` that a value is, or 0. */
export function scalarKind(value: unknown): number {
  return SCALARS.get(value === null ? 'null' : typeof value) ?? 0
}

export function memberShape(object: ObjectShape, name: string): Shape {
  return object.properties.get(name) ?? object.patterns.find(([pattern]) => pattern.test(name))?.[1] ?? object.rest
}

/** Whether a file may be the value at this place, or an item of a list there. */
export function takesFile(shape: Shape): boolean {
  return isFilePlace(shape) || shape.lists.some((list) => isFilePlace(list.prefix[0] ?? list.rest))
}

/** Whether a file may be the value at this place itself. */
export function isFilePlace({ takes, files }: Shape): boolean {
  return files.length > 0 || (takes & Takes.Opaque) !== 0
}

export function takesStructure({ lists, objects }: Shape): boolean {
  return lists.length > 0 || objects.length > 0
}

function emptyShape(): Shape {
  return { takes: 0, literals: new Set(), hasDefault: false, files: [], lists: [], objects: [] }
}

/** JSON Schema drops a pattern's flags. `\p{L}` needs the `u` flag, and `\-` is an error with it. */
function toRegExp(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u')
  } catch {
    return new RegExp(pattern)
  }
}

class ShapeReader {
  readonly #root: Keywords
  /** A shape is entered here before its children are read, so a recursive schema gives a cycle of shapes. */
  readonly #shapes = new Map<JsonSchema, Shape>()

  constructor(root: Keywords) {
    this.#root = root
  }

  read(schema: JsonSchema | undefined): Shape {
    if (schema === true) return ANYTHING
    if (!schema) return UNKNOWN
    let shape = this.#shapes.get(schema)
    if (shape === undefined) {
      shape = emptyShape()
      this.#shapes.set(schema, shape)
      for (const alternative of alternativesOf(schema, this.#root)) this.#allow(shape, alternative)
    }
    return shape
  }

  #allow(shape: Shape, keywords: Keywords): void {
    const literals = 'const' in keywords ? [keywords.const] : keywords.enum
    const forbidsNull = typeof keywords.not === 'object' && keywords.not.type === 'null'
    const types = typesOf(keywords)?.filter((type) => !(forbidsNull && type === 'null'))
    shape.hasDefault ||= 'default' in keywords
    if (keywords.preprocessed) shape.takes |= Takes.AsSent | Takes.AnyText
    if (literals) {
      for (const literal of literals) {
        shape.literals.add(literal)
        if (typeof literal !== 'string') shape.takes |= scalarKind(literal)
      }
    } else if (types === undefined || keywords.opaque) shape.takes |= Takes.Opaque
    else {
      for (const type of types) {
        if (type === 'array') shape.lists.push(this.#readList(keywords))
        else if (type === 'object') shape.objects.push(this.#readObject(keywords))
        else if (type === 'string' && keywords.format === 'binary') {
          shape.files.push({ type: keywords.contentMediaType, maxBytes: keywords.maxLength ?? Infinity })
        } else shape.takes |= SCALARS.get(type) ?? Takes.Opaque
      }
    }
  }

  #readList({ prefixItems = [], items, additionalItems, minItems = 0, maxItems = Infinity }: Keywords): ListShape {
    // Draft 7 spells a tuple in the first way.
    const [prefix, rest] = Array.isArray(items) ? [items, additionalItems] : [prefixItems, items]
    return { prefix: prefix.map((item) => this.read(item)), rest: this.read(rest ?? true), minItems, maxItems }
  }

  #readObject(keywords: Keywords): ObjectShape {
    const { properties = {}, patternProperties = {}, additionalProperties, required = [] } = keywords
    return {
      properties: new Map(Object.entries(properties).map(([name, schema]) => [name, this.read(schema)])),
      patterns: Object.entries(patternProperties).map(([pattern, schema]) => [toRegExp(pattern), this.read(schema)]),
      rest: this.read(additionalProperties),
      required,
      inherited: Object.keys(properties).filter((name) => name in Object.prototype),
    }
  }
}
