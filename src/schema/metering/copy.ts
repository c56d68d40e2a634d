// Both versions of Zod build a part from a definition, so a schema can be copied through the definitions of its parts.
import { CHILDREN, type Definition } from './part.js'

type Copy = (value: unknown) => unknown

/** Makes a function that copies each part once, arrays of parts too, and gives any other value back as it is. */
export function copier<Part extends object>(isPart: (value: unknown) => boolean, copyPart: (part: Part) => Part): Copy {
  const copies = new WeakMap<object, Part>()
  return function copy(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(copy)
    if (!isPart(value)) return value
    const part = value as Part
    if (!copies.has(part)) copies.set(part, copyPart(part))
    return copies.get(part)
  }
}

/** Copies of the parts that a definition holds, apart from an object's members and what a lazy part gives. */
export function copyChildren(definition: Definition, copy: Copy): Definition {
  const children: Definition = {}
  for (const name of CHILDREN) {
    const child = copy(definition[name])
    if (child !== definition[name]) children[name] = child
  }
  return children
}

/** Each member is copied when it is read, since a member may refer to the object that holds it. */
export function copyMembers(shape: Definition, copy: Copy): Definition {
  const members: Definition = {}
  for (const name of Reflect.ownKeys(shape)) {
    let member: unknown
    Object.defineProperty(members, name, { enumerable: true, get: () => (member ??= copy(shape[name as string])) })
  }
  return members
}

/** Spreading would run the getter that makes a new default for each value. */
export function extend(definition: Definition, changes: Definition): Definition {
  const { defineProperties, getOwnPropertyDescriptors } = Object
  return defineProperties({}, { ...getOwnPropertyDescriptors(definition), ...getOwnPropertyDescriptors(changes) })
}
