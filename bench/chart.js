import { geometricMean } from './statistics.js'

const WIDTH = 760
const LEFT = 270
const LINE = 24
const TOP = 70
/** Pixels for a ratio of one. */
const UNIT = 40

/** The rows that the chart shows, by their ids. */
const SHOWN = {
  'request-receive': 'receive, against formData()',
  events: 'Urlencoded, 200 KB and more',
  decode: 'Urlencoded, decode and lookups',
  'plain-events': 'Urlencoded, nothing to decode',
  'small-express': 'Small forms, Express adapter',
  'small-decode': 'Small forms, decode',
  'small-events': 'Small forms, FormParser',
  parts: 'Multipart, many text fields',
  files: 'Multipart, small files',
  file: 'Multipart, one large file',
  tokenizer: 'Multipart, the tokenizer alone',
}

/** An SVG chart of each row's mean ratio as a bar, with its worst body as a mark. */
export function chart(results, caption) {
  const lines = Object.entries(SHOWN).map(([id, label], at) => {
    const ratios = results.find((result) => result.id === id).cells.map(({ ratio }) => ratio)
    const [mean, worst] = [geometricMean(ratios), Math.min(...ratios)]
    const y = TOP + at * LINE
    return [
      `<text x="${LEFT - 10}" y="${y + 13}" text-anchor="end" font-size="14">${label}</text>`,
      `<rect x="${LEFT}" y="${y}" width="${Math.round(mean * UNIT)}" height="17" fill="#66b8c4"/>`,
      `<rect x="${LEFT}" y="${y}" width="${Math.round(worst * UNIT)}" height="17" fill="#0b7285"/>`,
      `<text x="${LEFT + Math.round(Math.max(1, mean) * UNIT) + 6}" y="${y + 13}"><tspan font-weight="bold">${mean.toFixed(1)}x</tspan>, at worst ${worst.toFixed(1)}x</text>`,
    ].join('')
  })
  const bottom = TOP + lines.length * LINE
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 24}" width="${WIDTH}" font-family="sans-serif" font-size="12" fill="#212529">
<title>The speed of formtap over that of the fastest peer</title>
<rect width="${WIDTH}" height="${bottom + 24}" fill="#fff"/>
<text x="16" y="26" font-size="16" font-weight="bold">Speed over that of the fastest peer for each body</text>
<text x="16" y="46">Light: the mean. Dark: the worst body. ${caption}</text>
${lines.join('\n')}
<path d="M${LEFT + UNIT} ${TOP - 6}V${bottom}" stroke="#212529" stroke-dasharray="3"/>
<text x="${LEFT + UNIT}" y="${bottom + 14}" text-anchor="middle">the peer</text>
</svg>
`
}
