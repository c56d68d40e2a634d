// `decode --json` and `decode --nest`.
import { collect, fields } from '../../index.js'
import { Tree } from '../../nest/tree.js'
import type { Call } from '../command.js'
import { type FileRecord, takeFile } from '../file-record.js'
import { nestOptions, readOptions } from '../flags.js'
import { readBodies } from '../input/body.js'
import { isMultipart } from '../input/multipart.js'
import type { Emit } from '../output/batch.js'
import type { Folder } from '../output/folder.js'
import { toJson } from '../terminal.js'

type Value = string | FileRecord

export async function emitObjects({ args, flags, input }: Call, emit: Emit, folder: Folder | undefined): Promise<void> {
  const options = readOptions(flags)
  const shape = nestOptions(flags)
  const charsetField = flags['charset-field']
  for await (const { chunks, headers, line } of readBodies(input, args[0], flags)) {
    const object = flags.nest ? new Tree(shape) : new FlatObject()
    // Only `collect` looks ahead for a charset, and it is the faster, but it takes no files.
    if (isMultipart(headers) && charsetField === undefined) {
      for await (const field of fields(chunks, { ...options, headers })) {
        object.field(field.key, field.stream ? await takeFile(field, folder) : field.value)
      }
    } else (await collect(chunks, { ...options, headers, charsetField })).replay(object)

    const json = object instanceof Tree ? toJson(object.take()) : object.toJson()
    if (line === undefined) await emit(`${json}\n`)
    else if (json !== '{}') await emit(`{"line":${line},"fields":${json}}\n`)
  }
}

/** Not a plain object, which would move keys such as "7" to the front. */
class FlatObject {
  readonly #members = new Map<string, Value | Value[]>()

  field(key: string, value: Value): void {
    const held = this.#members.get(key)
    if (Array.isArray(held)) held.push(value)
    else this.#members.set(key, held === undefined ? value : [held, value])
  }

  toJson(): string {
    return `{${Array.from(this.#members, ([key, value]) => `${toJson(key)}:${toJson(value)}`).join(',')}}`
  }
}
