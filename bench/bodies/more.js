// More shapes, each awkward in its own way.
export const HANZI = Array.from({ length: 3000 }, (_, at) => String.fromCodePoint(0x4e00 + at * 6))
export const GREEK = 'αβγδεζηθικλμνξοπρστυφχψω'
const EMOJI = [...'😀🎉👍🍜🚀']

function* survey(random) {
  for (let n = 1; ; n++) yield [`q${n}`, random.pick(['yes', 'no', 'maybe', 'often', 'never', 'agree', ''])]
}

function* ids(random) {
  for (;;)
    yield [
      'selected[]',
      random
        .bytes(16)
        .toString('hex')
        .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    ]
}

function* chinese(random, size) {
  const phrase = () => `${random.word(2, 12, HANZI)}${random.below(4) ? '，' : random.pick(EMOJI)}`
  for (let n = 0; ; n++) yield [`comment${n}`, random.list(size < 500 ? 1 : random.between(1, 6), phrase).join('')]
}

function* accents(random) {
  const word = () =>
    random.below(25) ? random.word(2, 9) : `${random.word(1, 4)}${random.pick('éèñüç')}${random.word(0, 3)}`
  for (let n = 0; ; n++) yield [`line${n}`, random.list(random.between(2, 12), word).join(' ')]
}

function* mail(random, size) {
  const cell = () =>
    `<td style="padding:${random.below(20)}px;color:#${random.bytes(3).toString('hex')}"><a href="https://${random.word(4, 9)}.example/?id=${random.below(1e6)}&amp;m=1">${random.words(random.between(1, 14))}</a></td>\r\n`
  yield ['subject', random.words(4)]
  yield ['body-html', size < 500 ? `<p>${random.words(8)}</p>` : random.list(Math.round(size / 200), cell).join('')]
}

function* wrapped(random, size) {
  yield [
    'attachment',
    random
      .bytes(Math.round(size * 0.66))
      .toString('base64')
      .replace(/.{76}/g, '$&\r\n'),
  ]
}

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

export const MORE_SHAPES = { survey, ids, chinese, accents, mail, wrapped, settings, links, places, source }

export function* bookings(random) {
  for (let row = 0; ; row++) {
    yield [`rows[${row}][guest_name]`, random.words(2)]
    yield [`rows[${row}][nights]`, String(random.between(1, 14))]
    yield [`rows[${row}][wishes]`, random.below(3) ? '' : random.words(6)]
  }
}
