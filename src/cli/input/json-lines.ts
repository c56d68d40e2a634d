// Reads back the lines that `decode` prints.
import type { Field } from '../../index.js'
import type { FileRecord } from '../file-record.js'

export type FileLine = { key: string } & Pick<FileRecord, 'filename' | 'type' | 'savedAs'>

/** Each line's field, with the line's number. */
export async function* jsonLines(texts: AsyncIterable<string>): AsyncGenerator<[Field | FileLine, number]> {
  let unfinished = ''
  let number = 0
  for await (const text of texts) {
    const lines = text.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() as string
    for (const line of lines) {
      number++
      if (line.trim() !== '') yield [parseLine(line, number), number]
    }
  }
  if (unfinished.trim() !== '') yield [parseLine(unfinished, number + 1), number + 1]
}

function parseLine(line: string, number: number): Field | FileLine {
  try {
    const { key, value, filename, path = filename, type, savedAs }: Record<string, unknown> = JSON.parse(line)
    if (isString(key) && isString(value)) return { key, value }
    const saved = savedAs ?? undefined
    if (isString(key) && isString(path) && isString(type) && (saved === undefined || isString(saved))) {
      return { key, filename: path, type, savedAs: saved }
    }
  } catch {
    // Its message would quote the line.
  }
  throw new Error(`line ${number}: Expected {"key":"...","value":"..."} with two strings, as formtap decode prints`)
}

function isString(value: unknown): value is string {
  return typeof value === 'string'
}
