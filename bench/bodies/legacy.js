const letters = (from, count) => Array.from({ length: count }, (_, at) => String.fromCodePoint(from + at))

function shape(charset, alphabet) {
  function* fields(random) {
    for (let n = 0; ; n++) {
      yield [`id${n}`, String(random.below(1e6))]
      yield [`name${n}`, random.words(2, alphabet)]
      yield [`note${n}`, random.words(random.between(1, 12), alphabet)]
    }
  }
  return Object.assign(fields, { charset })
}

export const LEGACY_SHAPES = {
  'windows-1252': shape('windows-1252', [...'abcdefghijklmnopqrstuvwxyzaeioustnréèüœ']),
  'windows-1251': shape('windows-1251', letters(0x430, 32)),
  gbk: shape('gbk', letters(0x4e00, 2000)),
  shift_jis: shape('shift_jis', letters(0x3041, 83)),
}
