// Where JSON Schema says nothing, as of Zod 3 or behind a pipe, we can still see which members a schema looks for and
// does not find. A look-up that fails goes on to the object's prototype, so a proxy stands there while the schema runs.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { isObject } from '../core/check-options.js'
import { isContainer, isRecord } from '../core/kinds.js'
import { type Budget, Weight } from './budget.js'
import type { Issue } from './conversion.js'
import { type Result, runSchema } from './libraries.js'

/** Fewer objects cannot lack enough members to matter. */
const MANY_OBJECTS = 500

/** Watches the files and objects that one run of a schema is given at such places. */
export class MissWatch {
  readonly #prototypes = new Map<object, object>()
  /** The files in which the schema has looked for a member that no file has. */
  readonly #searched = new Set<unknown>()

  constructor(files: object[], objects: object[], budget: Budget) {
    for (const file of files) {
      this.#watch([file], Object.create(Object.getPrototypeOf(file)), () => this.#searched.add(file))
    }
    if (objects.length > MANY_OBJECTS) this.#watch(objects, Object.prototype, () => budget.spend(Weight.Undecided))
  }

  /** Runs the schema, and ends the watch. */
  run(schema: StandardSchemaV1, data: unknown): Result | Promise<Result> {
    return this.#prototypes.size === 0 ? runSchema(schema, data) : this.#runWatched(schema, data)
  }

  async #runWatched(schema: StandardSchemaV1, data: unknown): Promise<Result> {
    try {
      const result = await runSchema(schema, data)
      const issues = result.issues ?? [...this.#lostFiles(data, result.value, [])]
      return issues.length > 0 ? { issues } : result
    } finally {
      for (const [object, prototype] of this.#prototypes) Reflect.setPrototypeOf(object, prototype)
      this.#prototypes.clear()
    }
  }

  /** The files that the schema took for objects with every member missing, and so left out of its output. */
  *#lostFiles(input: unknown, output: unknown, path: PropertyKey[]): Generator<Issue> {
    if (this.#searched.has(input)) {
      if (output === undefined || isRecord(output)) yield { path, message: 'Expected fields, not a file' }
    } else if (this.#searched.size > 0 && isContainer(input)) {
      for (const [step, child] of Array.isArray(input) ? input.entries() : Object.entries(input)) {
        if (isObject(child)) yield* this.#lostFiles(child, Object(output)[step], [...path, step])
      }
    }
  }

  #watch(objects: object[], inherited: object, onMiss: () => void): void {
    const has = (_target: object, name: string | symbol): boolean => {
      // Schemas look for `then` in every value, to tell a promise.
      if (this.#prototypes.size > 0 && typeof name === 'string' && name !== 'then' && !(name in inherited)) onMiss()
      return name in inherited
    }
    const proxy = new Proxy(inherited, {
      has,
      get: (target, name, receiver) => (has(target, name) ? Reflect.get(target, name, receiver) : undefined),
    })
    for (const object of objects) {
      if (!this.#prototypes.has(object)) this.#prototypes.set(object, Object.getPrototypeOf(object))
      Reflect.setPrototypeOf(object, proxy)
    }
  }
}
