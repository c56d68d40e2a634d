// Multipart bodies. A part is `[key, text]` or `[key, bytes, filename]`.
import { randomBytes } from 'node:crypto'
import { GREEK, HANZI } from './more.js'
import { seededRandom } from './usual.js'

const BOUNDARY = '----WebKitFormBoundaryq7Tz4kLw9XbN2mPe'
const LARGE = 16_000_000

const oneFile = (bytes) => [['file', bytes, 'upload.dat']]

function csv(random) {
  const line = () =>
    `${random.below(1e6)},${random.words(3)},${random.below(1e4) / 100},2027-01-${random.between(10, 28)}\r\n`
  return oneFile(Buffer.alloc(LARGE, random.list(30_000, line).join('')))
}

/** As curl writes its boundaries. */
const byCurl = (shape) => Object.assign(shape, { boundary: '------------------------Xq3v8LmT2cRk7bWd5yHn0p' })

export const MULTIPART_SHAPES = {
  'text fields': (random) => random.list(20_000, (_, n) => [`field${n}`, random.words(random.between(1, 3))]),
  'Chinese fields': (random) => random.list(8000, (_, n) => [`comment${n}`, random.word(2, 30, HANZI)]),
  'form with a file': (random) => [
    ['title', random.words(3)],
    ['description', random.words(12)],
    ['public', 'on'],
    ['avatar', random.bytes(2000), 'me.png'],
  ],
  'small files': (random) => random.list(2000, (_, n) => ['files', random.bytes(1000), `note-${n}.txt`]),
  'binary file': () => oneFile(randomBytes(LARGE)),
  'CSV file': csv,
  'near-boundaries': () => oneFile(Buffer.alloc(LARGE, `\r\n--${BOUNDARY.slice(0, -1)}!`)),
  'line ends': () => oneFile(Buffer.alloc(LARGE, '\r\n')),
  'table cells': byCurl((random) =>
    random.list(10_000, (_, n) => [
      `cells[${n >> 3}][${n & 7}]`,
      n % 9 ? String(random.below(1e5)) : random.words(2, GREEK),
    ]),
  ),
  thumbnails: byCurl((random) =>
    random.list(600, (_, n) => ['images[]', random.bytes(random.between(300, 6000)), `φωτο ${n}.jpg`]),
  ),
  'log file': byCurl((random) => {
    const line = () =>
      `2027-01-01T10:${random.between(10, 59)} - - ${random.words(6)} ---- ${randomBytes(4).toString('hex')}\n`
    return [['log', Buffer.alloc(12_000_000, random.list(20_000, line).join('')), 'server.log']]
  }),
}

/** `{ parts, bytes, headers }`, written as a browser writes them. */
export function makeMultipart(shape) {
  const boundary = shape.boundary ?? BOUNDARY
  const parts = shape(seededRandom(0x51ed270b))
  const pieces = parts.flatMap(([key, value, filename]) => {
    const file = filename ? `; filename="${filename}"\r\nContent-Type: application/octet-stream` : ''
    return [`--${boundary}\r\nContent-Disposition: form-data; name="${key}"${file}\r\n\r\n`, value, '\r\n']
  })
  const bytes = Buffer.concat([...pieces, `--${boundary}--\r\n`].map((piece) => Buffer.from(piece)))
  return { parts, bytes, boundary, headers: { 'content-type': `multipart/form-data; boundary=${boundary}` } }
}
