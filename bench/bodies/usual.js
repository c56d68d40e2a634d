// Seeded bodies. Each shape yields fields without end; `makeBody` cuts them off at a size.
import iconv from 'iconv-lite'

export function seededRandom(seed) {
  let state = seed | 1
  const below = (bound) => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return Math.floor(((state >>> 0) / 2 ** 32) * bound)
  }
  const between = (least, most) => least + below(most - least + 1)
  const pick = (choices) => choices[below(choices.length)]
  const list = (length, make) => Array.from({ length }, make)
  const word = (least, most, letters = LATIN) => list(between(least, most), () => pick(letters)).join('')
  const words = (count, letters) => list(count, () => word(2, 9, letters)).join(' ')
  const bytes = (length) => Buffer.alloc(length).map(() => below(256))
  return { below, between, pick, list, word, words, bytes }
}

const LATIN = 'abcdefghijklmnopqrstuvwxyz'
const PERSIAN = 'ابپتثجچحخدذرزژسشصضطظعغفقکگلمنوهی'

function* short(random) {
  for (let n = 0; ; n++) yield [`${random.word(2, 6)}${n.toString(36)}`, random.word(1, 14)]
}

function* repeat(random) {
  for (;;) {
    yield ['id', String(random.below(1e6))]
    yield ['name', random.words(2)]
    yield ['email', `${random.word(3, 10)}@${random.word(4, 9)}.example`]
    yield ['city', random.word(4, 11)]
    yield ['active', random.pick(['yes', 'no'])]
    yield ['note', random.words(random.between(1, 7))]
  }
}

function* grid(random) {
  for (let row = 0; ; row++) {
    yield [`rows[${row}][sku]`, `${random.word(3, 3).toUpperCase()}-${random.below(1e5)}`]
    yield [`rows[${row}][name]`, random.words(random.between(1, 4))]
    yield [`rows[${row}][price]`, (random.below(1e5) / 100).toFixed(2)]
    yield [`rows[${row}][stock]`, String(random.below(500))]
    yield [`rows[${row}][listed]`, random.pick(['0', '1'])]
  }
}

function* prose(random, size) {
  const sentence = () => `${random.words(random.between(3, 8))}${random.pick([',', '.', '.', '?'])}`
  for (let n = 0; ; n++) {
    yield [`paragraph${n}`, random.list(size < 500 ? 1 : random.between(4, 20), sentence).join(' ')]
  }
}

function* persian(random, size) {
  for (let n = 0; ; n++) yield [`text${n}`, random.words(size < 500 ? 1 : random.between(2, 30), PERSIAN)]
}

function* json(random, size) {
  const event = () => ({
    event: random.pick(['send', 'open', 'click', 'bounce']),
    ts: 1_700_000_000 + random.below(1e8),
    msg: {
      email: `${random.word(3, 10)}@${random.word(4, 9)}.example`,
      subject: random.words(random.between(2, 8)),
      tags: random.list(random.below(4), () => random.word(3, 8)),
    },
  })
  yield ['events', JSON.stringify(size < 500 ? event().msg : random.list(Math.round(size / 240), event))]
}

function* base64(random, size) {
  yield ['file', random.bytes(Math.round(size * 0.7)).toString('base64')]
}

function* plain(random, size) {
  yield ['token', random.bytes(size / 2 - 3).toString('hex')]
}

export const SHAPES = { short, repeat, grid, prose, persian, json, base64, plain }

/** `{ pairs, text, bytes }` of about `size` bytes, written as a browser writes them. */
export function makeBody(shape, size) {
  const pairs = []
  const parts = []
  let length = 0
  for (const pair of shape(seededRandom(0x2545f491 + size), size)) {
    parts.push(shape.charset ? legacyField(pair, shape.charset) : new URLSearchParams([pair]).toString())
    pairs.push(pair)
    length += parts.at(-1).length + 1
    if (length >= size) break
  }
  const bytes = Buffer.from(parts.join('&'))
  // Flat strings, as an application would hold them, rather than the ropes that built them.
  return { pairs: structuredClone(pairs), text: bytes.toString(), bytes }
}

function legacyField(pair, charset) {
  const percent = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`
  const part = (text) =>
    iconv
      .encode(text, charset)
      .toString('latin1')
      .replace(/[^\w *.-]/g, percent)
  return pair.map(part).join('=').replaceAll(' ', '+')
}

export function cut(bytes, chunkSize) {
  const chunks = []
  for (let at = 0; at < bytes.length; at += chunkSize) chunks.push(bytes.subarray(at, at + chunkSize))
  return chunks
}
