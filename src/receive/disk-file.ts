// A `File` that reads a saved file from the disk.
import { symbolNamed } from '../core/symbols.js'
import type { UploadedFile } from './upload.js'

const fs = process.getBuiltinModule('node:fs')

export async function openFile(path: string, { filename, type, size }: UploadedFile): Promise<File> {
  // Deno's `openAsBlob` reads the whole file into memory.
  if ('Deno' in globalThis) return new File([lazyPart(path, 0, size)], filename, { type })
  const blob = await fs.openAsBlob(path)
  notCloneable ??= symbolNamed(blob, 'kNotCloneable')
  return forbidCloning(new File([blob], filename, { type }))
}

/** Deno reads the parts of a `File` through their `size`, `slice` and `stream`. */
function lazyPart(path: string, start: number, end: number): Blob {
  const part = new Blob([])
  // Cloning goes round those members, and would give zeros. Without this list it throws.
  Reflect.deleteProperty(part, symbolNamed(part, 'Parts') ?? '')
  return Object.defineProperties(part, {
    size: { value: end - start },
    slice: { value: (from: number, to: number) => lazyPart(path, start + from, start + to) },
    stream: { value: () => (start < end ? fs.createReadStream(path, { start, end: end - 1 }) : []) },
  })
}

let notCloneable: symbol | undefined

/** Node aborts if another thread reads a file's `Blob`, so it marks those. A `File` or a slice loses the mark. */
function forbidCloning<Part extends Blob>(blob: Part): Part {
  return notCloneable ? Object.defineProperty(Object.assign(blob, { [notCloneable]: true }), 'slice', SLICE) : blob
}

const SLICE: PropertyDescriptor = {
  writable: true,
  value(this: Blob, ...range: Parameters<Blob['slice']>): Blob {
    return forbidCloning(Blob.prototype.slice.apply(this, range))
  },
}
