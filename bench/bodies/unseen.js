// Bodies that were written after the last tuning, to show whether the figures carry over.
import { randomBytes } from 'node:crypto'

const GREEK = 'αβγδεζηθικλμνξοπρστυφχψω'

function* settings(random) {
  for (let n = 0; ; n++) {
    const value = random.pick([
      () => String(random.below(5000)),
      () => random.pick(['true', 'false']),
      () => `#${random.bytes(3).toString('hex')}`,
    ])
    yield [`theme.${random.word(4, 8)}.${random.word(3, 9)}_${n}`, value()]
  }
}

function* links(random) {
  for (let n = 0; ; n++)
    yield [
      `url${n}`,
      `https://${random.word(4, 10)}.example/${random.word(3, 8)}/${random.below(1e5)}?ref=${random.word(3, 6)}`,
    ]
}

function* places(random) {
  for (let n = 0; ; n++) {
    yield [`p${n}_name`, random.words(2, GREEK)]
    yield [`p${n}_at`, `${random.below(9e5) / 1e4},${random.below(9e5) / 1e4}`]
  }
}

function* source(random, size) {
  const line = () =>
    `${'  '.repeat(random.below(4))}const ${random.word(3, 9)} = ${random.word(3, 9)}(${random.below(99)}, "${random.words(2)}");`
  yield ['path', 'src/main.js']
  yield ['content', random.list(Math.round(size / 75), line).join('\r\n')]
}

export const UNSEEN_SHAPES = { settings, links, places, source }

export const UNSEEN_SMALL_SHAPES = {
  newsletter: () =>
    Object.entries({ email: 'r.okafor+news@mail.example', list: 'weekly', consent: 'yes', source: 'footer' }),
  cart: () =>
    Object.entries({ product_id: '88213', variant: 'blue/XL', quantity: '2', csrf: 'Zk3+9dQe/7uVb1xT0aLm2w==' }),
  address: () =>
    Object.entries({
      first: 'José',
      last: 'García López',
      street: 'Calle Mayor 12, 3º B',
      zip: '28013',
      city: 'Madrid',
      phone: '+34 600 000 000',
    }),
}

/** As curl writes its boundaries. */
const byCurl = (shape) => Object.assign(shape, { boundary: '------------------------Xq3v8LmT2cRk7bWd5yHn0p' })

export const UNSEEN_MULTIPART_SHAPES = {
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

export function* bookings(random) {
  for (let row = 0; ; row++) {
    yield [`rows[${row}][guest_name]`, random.words(2)]
    yield [`rows[${row}][nights]`, String(random.between(1, 14))]
    yield [`rows[${row}][wishes]`, random.below(3) ? '' : random.words(6)]
  }
}
