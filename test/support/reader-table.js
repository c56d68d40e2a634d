// Every reader behind one signature. `take(key, value)` gets each field, and may throw to stop.
import { finished, pipeline } from 'node:stream/promises'
import { collect, FormParser, FormParserStream, fields, receive, rows } from 'formtap'
import * as web from 'formtap/web'

async function drain(iterable, take) {
  for await (const { key, value } of iterable) await take(key, value)
}

async function replay(form, take) {
  for (const [key, value] of form) await take(key, value)
}

export const READERS = {
  collect: async (source, options, take) => replay(await collect(source, options), take),
  receive: async (source, options, take) => replay((await receive(source, options)).form, take),
  fields: (source, options, take) => drain(fields(source, options), take),
  'fields from formtap/web': (source, options, take) => drain(web.fields(source, options), take),
  async rows(source, options, take) {
    for await (const { index, value } of rows(source, 'r', options)) await take(`r[${index}]`, value)
  },
}

/** These take only a Node stream. */
export const NODE_READERS = {
  'FormParser, pipe': (source, options, take) => finished(source.pipe(new FormParser(options)).on('field', take)),
  'FormParser, pipeline': (source, options, take) => pipeline(source, new FormParser(options).on('field', take)),
  'FormParser, loop': (source, options, take) => drain(source.pipe(new FormParser(options)), take),
  'FormParser, reader': (source, options, take) =>
    source.pipe(new FormParser(options)).forEach(({ key, value }) => void take(key, value)),
}

/** These take only a Web stream. */
export const WEB_READERS = {
  FormParserStream: (source, options, take) => drain(source.pipeThrough(new FormParserStream(options)), take),
  'FormParserStream, getReader': (source, options, take) =>
    drain(source.pipeThrough(new FormParserStream(options)).values(), take),
}

const row = (n) => [`r[${n}]`, `amount-${n}-1000`]
const part = ([key, value]) => `--edge\r\nContent-Disposition: form-data; name="${key}"\r\n\r\n${value}\r\n`

/** A body in two halves. The first stops in the middle of a value, after at least two whole fields. */
export function makeForm(format, count) {
  const pairs = Array.from({ length: count }, (_, n) => row(n))
  const multipart = format === 'multipart'
  const text = multipart ? `${pairs.map(part).join('')}--edge--\r\n` : pairs.map((pair) => pair.join('=')).join('&')
  const middle = text.indexOf(row(count >> 1)[1]) + row(count >> 1)[1].length - 2
  return {
    pairs,
    text,
    halves: [text.slice(0, middle), text.slice(middle)],
    headers: { 'content-type': multipart ? 'multipart/form-data; boundary=edge' : 'application/x-www-form-urlencoded' },
  }
}

export const FORMS = {
  'a small form': makeForm('urlencoded', 6),
  'a large form': makeForm('urlencoded', 12_000),
  'a small multipart form': makeForm('multipart', 6),
  'a large multipart form': makeForm('multipart', 4000),
}

/** Runs a reader, and gives `{ seen, error }`. */
export async function outcomeOf(read, source, options, stopAt) {
  const seen = []
  const take = (key, value) => {
    if (seen.length === stopAt) throw Object.assign(new Error('The consumer stopped'), { code: 'STOPPED' })
    seen.push([key, value])
  }
  try {
    await read(source, { multipart: true, ...options }, take)
    return { seen }
  } catch (error) {
    return { seen, error }
  }
}
