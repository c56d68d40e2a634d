// Where JSON Schema says nothing, we can still see what a schema looks for in a value.
// A look-up that an object cannot answer goes on to its prototype, so a proxy stands there while the schema runs.
import { isObject } from '../core/check-options.js'
import { isContainer } from '../core/kinds.js'
import { type Budget, Weight } from './budget.js'
import type { Issue } from './conversion.js'
import type { Result } from './description.js'

/** What a transform reads of a file that it wants. A check that refuses the file reads its size and type too. */
const USES = /^(name|arrayBuffer|bytes|slice|stream|text)$/

/** The real prototypes of what is being watched. Two runs may be given the same file at once. */
const prototypes = new WeakMap<object, object>()

/** Runs a schema, and lets it lose none of the `files`. Each member that it misses in the `objects` is charged for. */
export async function runWatched(
  run: () => Result | Promise<Result>,
  data: unknown,
  files: object[],
  objects: object[],
  budget: Budget,
): Promise<Result> {
  let isOver = false
  const counter = spy(Object.prototype, (name) => {
    if (!isOver && !(name in Object.prototype)) budget.spend(Weight.Undecided)
  })
  for (const object of objects) setPrototype(object, () => counter)
  // A schema for an object asks whether each member that it reads is `in` the value, or it lists them all.
  const searched = new Set<unknown>()
  const uses = new Map<unknown, number>()
  for (const file of files) {
    const note = (name: string, isSearch: boolean): void => {
      if (isSearch) searched.add(file)
      if (USES.test(name)) uses.set(file, (uses.get(file) ?? 0) + (isSearch ? -1 : 1))
    }
    setPrototype(file, (real) => spy(Object.create(real), note))
  }
  try {
    const result = await run()
    if (result.issues || searched.size === 0) return result
    for (const [file, count] of uses) if (count > 0) searched.delete(file)
    for (const kept of objectsIn(result.value)) searched.delete(kept)
    return searched.size === 0 ? result : { issues: [...issuesOf(searched, data, [])] }
  } finally {
    isOver = true
    for (const object of [...files, ...objects]) setPrototype(object, (real) => real)
  }
}

function setPrototype(object: object, choose: (real: object) => object): void {
  const real: object = prototypes.get(object) ?? Object.getPrototypeOf(object)
  prototypes.set(object, real)
  Reflect.setPrototypeOf(object, choose(real))
}

/** A prototype that reports the names which are looked up in it. Schemas look for `then` in every value. */
function spy(inherited: object, report: (name: string, isSearch: boolean) => void): object {
  const see = (name: string | symbol, isSearch: boolean): void => {
    if (typeof name === 'string' && name !== 'then') report(name, isSearch)
  }
  return new Proxy(inherited, {
    has(target, name): boolean {
      see(name, true)
      return name in target
    },
    get(target, name, receiver): unknown {
      see(name, false)
      return Reflect.get(target, name, receiver)
    },
    ownKeys(target): (string | symbol)[] {
      report('', true)
      return Reflect.ownKeys(target)
    },
  })
}

/** Unlike a form's data, a schema's output may contain itself. */
function objectsIn(output: unknown): Set<unknown> {
  const found = new Set([output])
  for (const value of found) {
    if (isObject(value) && !ArrayBuffer.isView(value))
      for (const member of Object.values(value)) if (isObject(member)) found.add(member)
  }
  return found
}

function* issuesOf(lost: Set<unknown>, value: unknown, path: PropertyKey[]): Generator<Issue> {
  if (lost.has(value)) yield { path, message: 'Expected fields, not a file' }
  if (!isContainer(value)) return
  for (const [step, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    if (isObject(member)) yield* issuesOf(lost, member, [...path, step])
  }
}
