import { encode, encodeMultipart, FormError, rows } from 'formtap'
import { expect } from 'vitest'
import { everyCut, readAll } from './tools.js'

export const pairsOf = (body) => [...new URLSearchParams(body)]

export async function asMultipart(pairs) {
  const { body, type } = encodeMultipart(pairs)
  return { bytes: await readAll(body), options: { multipart: true, headers: { 'content-type': type } } }
}

/** Each row as `[index, value]`, `rest` at each of them and at the end, and the error if there is one. */
export async function outcome(chunks, options, name = 'r') {
  const table = rows(chunks, name, options)
  const seen = { rows: [], rests: [] }
  try {
    for await (const { index, value } of table) {
      seen.rows.push([index, value])
      seen.rests.push(encode(table.rest))
    }
  } catch (error) {
    if (!(error instanceof FormError)) throw error
    const { code, key, option, issues } = error
    seen.error = { code, key, option, issues: issues?.map((issue) => issue.key) }
  }
  seen.rests.push(encode(table.rest))
  expect(await table.next()).toEqual({ done: true, value: undefined })
  return seen
}

export async function atEveryCut(bytes, options, name) {
  const whole = await outcome([bytes], options, name)
  for (const chunks of everyCut(bytes)) expect(await outcome(chunks, options, name)).toEqual(whole)
  return whole
}

/** The outcome, once it has been seen to be the same in both formats and at every cut. */
export async function read(body, options, name) {
  const seen = await atEveryCut(Buffer.from(body), options, name)
  const multipart = await asMultipart(pairsOf(body))
  expect(await atEveryCut(multipart.bytes, { ...options, ...multipart.options }, name)).toEqual(seen)
  return seen
}

export const valuesOf = (seen) => seen.rows.map(([, value]) => value)
export const indicesOf = (seen) => seen.rows.map(([index]) => index)
export const tableOf = (indices) => indices.map((index) => `r[${index}]=x`).join('&')
export const upTo = (length, each = (at) => at) => Array.from({ length }, (_, at) => each(at))
