import { table, times, whole } from './markdown.js'
import { geometricMean } from './statistics.js'

const meanOf = ({ cells }) => times(geometricMean(cells.map(({ ratio }) => ratio)))

function worstOf({ cells }) {
  const { ratio, shape, size } = cells.reduce((a, b) => (b.ratio < a.ratio ? b : a))
  return cells.length === 1 ? '' : `${times(ratio)} (${size === 'as it is' ? shape : `${shape}, ${size}`})`
}

/** The same rows from one or more runs, each `{ version, results }`. */
export function summary(runs) {
  const head = runs.flatMap(({ version }) => [`Node ${Number.parseInt(version, 10)}, mean`, 'worst body'])
  const rows = runs[0].results.map(({ id, title }, at) => [
    title ?? id,
    ...runs.flatMap(({ results }) => [meanOf(results[at]), worstOf(results[at])]),
  ])
  return table(['against the fastest peer', ...head], rows)
}

/** Every ratio of one row, with our MB/s. */
export function detail({ id, ours, peers, shapes, sizes, cells }) {
  const show = (size, shape) => {
    const { ratio, speed } = cells.find((cell) => cell.size === size && cell.shape === shape)
    return `${times(ratio)} (${whole(speed)})`
  }
  const grid = table(
    ['size', ...shapes],
    sizes.map((size) => [size, ...shapes.map((shape) => show(size, shape))]),
  )
  return `### ${id}\n\n${ours}, against the fastest of: ${peers.join('; ')}.\n\n${grid}`
}
