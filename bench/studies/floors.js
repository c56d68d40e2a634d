// How far any parser could get in each race, and how far formtap is from that.
import { table, times } from '../markdown.js'
import { race } from '../race.js'
import { ROWS } from '../rows.js'
import { geometricMean } from '../statistics.js'

const FILES = 'floor, a stream for each file'
const FLOORS = {
  events: 'floor, Transform',
  decode: 'floor, 20 keys',
  object: 'floor, toObject',
  iterate: 'floor, iterate',
  request: 'floor, Request',
  encode: 'floor, encode',
  'small-events': 'floor, Transform',
  'small-express': 'floor, middleware',
  'small-decode': 'floor, get',
  'small-get': 'floor, get',
  'small-encode': 'floor, encode',
  parts: FILES,
  files: FILES,
  file: FILES,
  'awkward-file': FILES,
  nest: 'floor, nest',
  rows: 'floor, rows',
  validate: 'floor, validate',
}

const mean = ({ cells }) => geometricMean(cells.map(({ ratio }) => ratio))

export async function floors() {
  const lines = []
  for (const [id, floor] of Object.entries(FLOORS)) {
    const row = ROWS.find((candidate) => candidate.id === id)
    const sizes = row.sizes.filter((size) => size !== '8 MB')
    const [ours, least] = await race([row.ours, floor].map((name) => ({ ...row, sizes, ours: name })))
    const worst = ours.cells.reduce((a, b) => (b.ratio < a.ratio ? b : a))
    const ceiling = least.cells[ours.cells.indexOf(worst)].ratio
    lines.push([
      id,
      ...[mean(ours), mean(least)].map(times),
      `${worst.shape}, ${worst.size}`,
      ...[worst.ratio, ceiling].map(times),
    ])
  }
  return table(['against the fastest peer', 'formtap, mean', 'floor', 'worst body', 'formtap', 'floor'], lines)
}
