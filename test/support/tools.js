import { readdirSync, readFileSync } from 'node:fs'
import { FormError, Tokenizer } from 'formtap'

export const FORM = { 'content-type': 'application/x-www-form-urlencoded' }

export const turn = () => new Promise(setImmediate)

/** How often the event loop turns while the work is done. */
export async function turnsDuring(work) {
  let turns = 0
  let timer = setImmediate(function count() {
    turns++
    timer = setImmediate(count)
  })
  await work()
  clearImmediate(timer)
  return turns
}

/** Long enough for whatever can happen without I/O to have happened. */
export async function settle() {
  for (let turns = 0; turns < 10; turns++) await turn()
}

/** Chunks of the given sizes, used in turn. */
export function cutInto(body, sizes) {
  const chunks = []
  for (let at = 0; at < body.length; at += chunks.at(-1).length) {
    chunks.push(body.slice(at, at + sizes[chunks.length % sizes.length]))
  }
  return chunks
}

/** The body whole, one unit at a time, and in two at every position. */
export function* everyCut(body) {
  yield [body]
  yield cutInto(body, [1])
  for (let at = 1; at < body.length; at++) yield [body.slice(0, at), body.slice(at)]
}

export function describeError(error) {
  if (!(error instanceof FormError)) throw error
  return { code: error.code, offset: error.offset, key: error.key }
}

/** `{ fields, error }`, as `referenceParse` gives them. */
export function tokenize(chunks, options) {
  const fields = []
  let streamed
  const handlers = {
    field: (key, value) => fields.push([key, value]),
    valueStart: (key) => {
      streamed = { key, pieces: [] }
    },
    valueData: (bytes) => streamed.pieces.push(bytes),
    valueEnd: () => fields.push([streamed.key, { hex: Buffer.concat(streamed.pieces).toString('hex') }]),
  }
  try {
    const tokenizer = new Tokenizer(handlers, options)
    for (const chunk of chunks) tokenizer.write(chunk)
    tokenizer.end()
    return { fields }
  } catch (error) {
    return { fields, error: describeError(error) }
  }
}

export async function readAll(stream) {
  const chunks = []
  for await (const chunk of stream) chunks.push(chunk)
  return Buffer.concat(chunks)
}

/** A streamed value as `{ hex }`, and a file with its names and type too. */
export async function describeStream(stream, file) {
  return { ...(file.filename !== undefined && file), hex: (await readAll(stream)).toString('hex') }
}

/** `{ fields, error }` from a reader's field objects. */
export async function gather(source) {
  const fields = []
  try {
    for await (const { key, value, stream, ...file } of source) {
      fields.push([key, stream ? await describeStream(stream, file) : value])
    }
    return { fields }
  } catch (error) {
    return { fields, error: describeError(error) }
  }
}

export function webStream(chunks) {
  const iterator = chunks[Symbol.iterator]()
  return new ReadableStream({
    pull(controller) {
      const { done, value } = iterator.next()
      if (done) controller.close()
      else controller.enqueue(value)
    },
  })
}

export function loadFixtures() {
  const folder = new URL('../../fixtures/', import.meta.url)
  return readdirSync(folder)
    .filter((file) => file.endsWith('.form'))
    .map((file) => ({
      file,
      bytes: readFileSync(new URL(file, folder)),
      ...JSON.parse(readFileSync(new URL(file.replace('.form', '.json'), folder))),
    }))
}
