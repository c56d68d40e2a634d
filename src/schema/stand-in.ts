// A File for a schema to check, where a store function has put the bytes somewhere else, or they were refused.

const standIns = new WeakSet<object>()

function refuse(): never {
  throw new TypeError("This file's bytes were refused, or went to your store function; see upload.file(file).stored")
}

async function reject(): Promise<never> {
  refuse()
}

/**
 * It is an instance of `File`, but not made by that constructor. The platform reads a real one without calling its
 * methods, and would find it empty. This one it tries to turn into a string, which throws as the methods do.
 */
export function standInFile(name: string, type: string, size: number): File {
  const reading = { arrayBuffer: reject, bytes: reject, text: reject, slice: refuse, stream: refuse, toString: refuse }
  const facts = { name, type, size, lastModified: Date.now() }
  // Node's own way to show a File reads private members, which this one lacks.
  const showing = { [Symbol.for('nodejs.util.inspect.custom')]: () => facts }
  const prototype: object = Object.setPrototypeOf({ ...facts, ...reading, ...showing }, File.prototype)
  // Bun's `instanceof` knows only the files that its constructor has made.
  const base = Object.create(File.prototype) instanceof File ? {} : new File([], name)
  const file: File = Object.setPrototypeOf(base, prototype)
  standIns.add(file)
  return file
}

export function isStandIn(file: Blob): boolean {
  return standIns.has(file)
}
