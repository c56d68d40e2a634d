import { table, times, whole } from './markdown.js'
import { geometricMean } from './statistics.js'

/** The mean ratio, and its margin of error if those of the cells are independent. */
export function meanOf(cells) {
  const margin = Math.hypot(...cells.map((cell) => cell.margin)) / cells.length
  return `${times(geometricMean(cells.map(({ ratio }) => ratio)))} ±${whole(margin)}%`
}

export function worstOf(cells) {
  const { ratio, id, shape, size } = cells.reduce((a, b) => (b.ratio < a.ratio ? b : a))
  return `${times(ratio)} (${[id, shape, size].filter((word) => word && word !== 'as it is').join(', ')})`
}

/** A line for each row, or one for all the rows that have the same title. */
export function summary(results, heading) {
  const lines = [...new Set(results.map(({ id, title }) => title ?? id))].map((name) => {
    const rows = results.filter(({ id, title }) => (title ?? id) === name)
    const cells = rows.flatMap(({ id, cells }) => cells.map((cell) => (rows.length > 1 ? { ...cell, id } : cell)))
    return [name, meanOf(cells), worstOf(cells)]
  })
  return table([heading, 'mean', 'worst body'], lines)
}

/** Every ratio of one row, with its margin of error and our MB/s. */
export function detail({ id, ours, peers, shapes, sizes, cells }) {
  const show = (size, shape) => {
    const cell = cells.find((cell) => cell.size === size && cell.shape === shape)
    return cell ? `${meanOf([cell])} (${whole(cell.speed)})` : ''
  }
  const grid = table(
    ['body', ...sizes],
    shapes.map((shape) => [shape, ...sizes.map((size) => show(size, shape))]),
  )
  return `### ${id}: ${meanOf(cells)}\n\n${ours}, against the fastest of: ${peers.join('; ')}.\n\n${grid}`
}
