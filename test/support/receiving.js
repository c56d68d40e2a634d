// Runs `receive` on one body in many ways, to show that its verdict is always the same.
import { readFileSync } from 'node:fs'
import { receive } from 'formtap'
import * as web from 'formtap/web'
import { expect } from 'vitest'
import { z } from 'zod'
import { temporaryFolder } from './folders.js'
import { leftovers } from './leftovers.js'
import { file, form, MULTIPART } from './multipart.js'
import { cutInto, readAll } from './tools.js'

export const { headers } = MULTIPART
export const failureOf = (promise) => promise.then(expect.unreachable, (error) => error)

/** Parts are spelled with one character for each byte. */
export const bodyOf = (...parts) => Buffer.from(form(...parts), 'latin1')
export const sample = (name) => readFileSync(`fixtures/files/${name}`, 'latin1')
export const typed = (key, filename, data, type) => file(key, filename, data, `Content-Type: ${type}`)

function ownStore(read) {
  const kept = new Set()
  async function save({ stream }) {
    const bytes = await readAll(stream)
    kept.add(bytes)
    return bytes
  }
  return { read, store: { save, remove: (bytes) => kept.delete(bytes) }, left: () => [...kept] }
}

/** Each gives a `receive`, its `store` option, and a way to list what that store holds. */
export const STORES = {
  memory: () => ({ read: receive, store: 'memory', left: () => [] }),
  'a directory': (directory = temporaryFolder()) => ({
    read: receive,
    store: { directory },
    left: () => leftovers(directory),
  }),
  'save and remove': () => ownStore(receive),
  'save and remove, on the Web': () => ownStore(web.receive),
}

export const contentOf = async ({ file, stored }) =>
  Buffer.from(stored ?? (await file.arrayBuffer())).toString('latin1')

/** For the table of readers: `receive` with rules, storing the first two values as files. Nothing may stay. */
function receiverFor(open) {
  const rules = {
    stream: ['r[0]', 'r[1]'],
    files: { r: { accept: '*/*', maxBytes: 20, maxCount: 2 } },
    schema: z.object({ r: z.array(z.union([z.file(), z.string()])) }),
    beforeFile: async () => true,
  }
  return async (source, options, take) => {
    const { read, store, left } = open()
    let upload
    try {
      upload = await read(source, { ...options, ...rules, store })
      for (const record of upload.files) await take(record.key, await contentOf(record))
      for (const [key, value] of upload.form) await take(key, value)
    } finally {
      await upload?.discard()
      expect(left()).toEqual([])
    }
  }
}

export const RECEIVERS = Object.fromEntries(
  Object.entries(STORES).map(([name, open]) => [`receive with rules, to ${name}`, receiverFor(open)]),
)

const describeFiles = (_key, value) => (value instanceof File ? `${value.name} ${value.type} ${value.size}` : value)

async function describeUpload(upload) {
  const files = []
  for (const record of upload.files) files.push([record.key, record.type, await contentOf(record)])
  await upload.discard()
  return {
    form: String(upload.form),
    files,
    data: upload.data && JSON.parse(JSON.stringify(upload.data, describeFiles)),
  }
}

function describeError(error) {
  if (!error.issues) return { code: error.code ?? error }
  return { code: error.code, issues: error.issues.map(({ key, message }) => [key, message]), form: String(error.form) }
}

/** What comes of a body. It must be the same for every store and size of chunk, and leave nothing behind. */
export async function verdictOf(body, options, sizes = [body.length, 1, 7, 1000, 4097]) {
  let first
  for (const [name, open] of Object.entries(STORES)) {
    const { read, store, left } = open()
    for (const size of sizes) {
      const reading = read(cutInto(body, [size]), { headers, store, ...options })
      const verdict = await reading.then(describeUpload, describeError)
      first ??= verdict
      expect([verdict, left()], `${name}, in chunks of ${size}`).toEqual([first, []])
    }
  }
  return first
}
