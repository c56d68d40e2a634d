// What Valibot needs in order to be described in full.
import type { Describe } from './description.js'
import type { Keywords } from './json-schema.js'

interface ValibotSchema {
  type: string
  wrapped?: ValibotSchema
}

const VALIBOT_WRAPPERS = ['non_optional', 'non_nullable', 'non_nullish']
/** A lazy schema can make new wrappers whenever it is asked, so the search for them needs an end. */
const MOST_PASSES = 16

/**
 * Valibot writes `{}` for the wrappers that `required` and `nonNullable` make. So what they wrap is handed back to it
 * as definitions to refer to. Those may hold more wrappers, which take another pass.
 */
export function describeValibot(describe: Describe): Keywords {
  const names = new Map<ValibotSchema, string>()
  for (let pass = 1; ; pass++) {
    const known = names.size
    const definitions = Object.fromEntries(Array.from(names, ([schema, name]) => [name, schema]))
    const overrideSchema = ({ valibotSchema }: { valibotSchema: ValibotSchema }): Keywords | undefined => {
      const { type, wrapped } = valibotSchema
      if (wrapped === undefined || !VALIBOT_WRAPPERS.includes(type)) return undefined
      if (!names.has(wrapped)) names.set(wrapped, `wrapped${names.size}`)
      const $ref = `#/$defs/${names.get(wrapped)}`
      return type === 'non_optional' ? { $ref } : { $ref, not: { type: 'null' } }
    }
    const root = describe({ errorMode: 'ignore', definitions, overrideSchema })
    if (names.size === known || pass === MOST_PASSES) return root
  }
}
