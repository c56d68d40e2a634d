// The least work that any parser must do. A floor is told beforehand what the body says and where each field is.
// All that it does in time is to pass over the bytes once with a native search, and to make what it has to hand over.
import { Readable, Transform } from 'node:stream'
import { feed, request } from './feed.js'
import { PLAIN, VALIDATED as VALIDATORS } from './structured.js'
import { joined, middleware, seeRecord } from './urlencoded.js'

/** Works `tell` out once for each body. */
function told(tell) {
  const known = new WeakMap()
  return (body) => known.get(body) ?? known.set(body, tell(body)).get(body)
}

/** The decoded keys and values in one piece, and where each ends. */
const layoutOf = told(({ pairs }) => {
  let end = 0
  const texts = pairs.flat()
  const ends = Int32Array.from(texts, (text) => {
    end += text.length
    return end
  })
  return { decoded: Buffer.from(texts.join('')), ends }
})

/** No urlencoded body has this byte. */
const passOver = (bytes) => bytes.indexOf(0)

function cut(body, field) {
  const { decoded, ends } = layoutOf(body)
  const text = decoded.toString()
  for (let at = 0, start = 0; at < ends.length; start = ends[at + 1], at += 2) {
    field(text.slice(start, ends[at]), text.slice(ends[at], ends[at + 1]))
  }
}

function read(body, field) {
  passOver(joined(body))
  cut(body, field)
}

function toObject(body) {
  const record = Object.create(null)
  read(body, (key, value) => {
    if (record[key] === undefined) record[key] = value
    else if (typeof record[key] === 'string') record[key] = [record[key], value]
    else record[key].push(value)
  })
  return record
}

/** A `Transform` that calls `take` with each chunk, and `finish` at the end. */
class Bare extends Transform {
  constructor(take, finish) {
    super({ readableObjectMode: true })
    this.take = take
    this.finish = finish
  }

  _transform(chunk, _encoding, done) {
    this.take(chunk)
    done()
  }

  _flush(done) {
    this.finish()
    done()
  }
}

const bodyOf = told((body) =>
  middleware((req, _res, next) => {
    req.on('data', passOver).on('end', () => {
      req.body = toObject(body)
      next()
    })
  }),
)

export const ALL_FIELDS = {
  'floor, Transform'(body, see) {
    // A value that spans chunks has to be joined, as bytes or as text.
    const finish = () => joined(body) && cut(body, see)
    return feed(new Bare(passOver, finish).resume(), body)
  },
  'floor, iterate': read,
  'floor, toObject': (body, see) => seeRecord(toObject(body), see),
  'floor, middleware': (body, see) => bodyOf(body)(body, see),
  async 'floor, Request'(body, see) {
    const reader = request(body).body.getReader()
    while (!(await reader.read()).done);
    read(body, see)
  },
}

const placesOf = told(({ pairs, keys }) => keys.map((key) => 2 * pairs.findIndex((pair) => pair[0] === key)))

export const SOME_KEYS = {
  'floor, 20 keys'(body, see) {
    const { decoded, ends } = layoutOf(body)
    passOver(joined(body))
    const text = decoded.toString()
    for (const [n, at] of placesOf(body).entries()) see(body.keys[n], text.slice(ends[at], ends[at + 1]))
  },
}

export const ONE_KEY = {
  /** It is told nothing, but reads no further than its key, and decodes only that value. */
  'floor, get'({ text, key }) {
    let start = 0
    while (!text.startsWith(key, start) || text[start + key.length] !== '=') start = text.indexOf('&', start) + 1
    const end = text.indexOf('&', start)
    const value = text.slice(start + key.length + 1, end === -1 ? text.length : end)
    return value.includes('%') || value.includes('+') ? decodeURIComponent(value.replaceAll('+', ' ')) : value
  },
}

const escapedOf = told(({ pairs }) => pairs.flat().map(encodeURIComponent))
const NEEDS_ESCAPE = /[^\w.-]/

export const ENCODED = {
  /** It finds out which texts need escapes, and is given those ready. */
  'floor, encode'(body) {
    const escaped = escapedOf(body)
    const spell = (text, at) => (NEEDS_ESCAPE.test(text) ? escaped[at] : text)
    let text = ''
    let at = 0
    for (const [key, value] of body.pairs) text += `${at ? '&' : ''}${spell(key, at++)}=${spell(value, at++)}`
    return text
  },
}

const columnsOf = told(({ pairs }) => [...new Set(pairs.map(([key]) => key.match(/\w+(?=]$)/)[0]))])

function toRows(body) {
  const columns = columnsOf(body)
  const rows = []
  let column = 0
  read(body, (_key, value) => {
    if (column === 0) rows.push({})
    rows[rows.length - 1][columns[column]] = value
    column = (column + 1) % columns.length
  })
  return rows
}

export const NESTED = {
  'floor, nest': (body) => ({ rows: toRows(body) }),
  async 'floor, rows'(body) {
    const rows = []
    for (const row of toRows(body)) rows.push(await row)
    return { rows }
  },
}

const dataOf = told((body) => ({ ready: VALIDATORS['zod-form-data'](body) }))

export const VALIDATED = {
  async 'floor, validate'(body) {
    read(body, () => {})
    return PLAIN['~standard'].validate(await dataOf(body).ready).value
  },
}

/** Each part, with its data as views of the chunks. */
const partsOf = told(({ parts }) =>
  parts.map(([key, value, filename]) => {
    const count = Math.ceil(value.length / 65_536)
    const views = filename && Array.from({ length: count }, (_, n) => value.subarray(n * 65_536, (n + 1) * 65_536))
    return { head: Buffer.from(key + (filename ?? value)), keyLength: key.length, views }
  }),
)

/** From the first CR on, looks at one byte in each stretch of a delimiter's length. */
function sample(chunk, stride) {
  let sum = 0
  for (let at = chunk.indexOf(0x0d); at !== -1 && at < chunk.length; at += stride) sum += chunk[at]
  return sum
}

export const PARTS = {
  async 'floor, a stream for each file'(body, see, seeFile) {
    let sum = 0
    for (const chunk of body.chunks) sum += sample(chunk, body.boundary.length + 4)
    let last
    for (const { head, keyLength, views } of partsOf(body)) {
      const text = head.toString()
      const [key, rest] = [text.slice(0, keyLength), text.slice(keyLength)]
      if (!views) see(key, rest)
      else {
        last = new Readable({ read() {} }).on('data', seeFile(key, rest))
        for (const view of views) last.push(view)
        last.push(null)
      }
    }
    if (last) await new Promise((resolve) => last.on('close', resolve))
    return sum
  },
}
