import { table, times, verdict, whole } from './markdown.js'
import { geometricMean } from './statistics.js'

export function summary(results) {
  const rows = results.map(({ id, ours, cells, target }) => {
    const worst = cells.reduce((a, b) => (b.ratio < a.ratio ? b : a))
    const mean = geometricMean(cells.map(({ ratio }) => ratio))
    const against = (at, ratio) => (target ? `${target[at]}x, ${verdict(ratio >= target[at])}` : 'none')
    return [
      `\`${id}\``,
      ours,
      times(mean),
      against(1, mean),
      `${times(worst.ratio)} (${worst.shape}, ${worst.size})`,
      against(0, worst.ratio),
    ]
  })
  return table(['row', 'interface', 'mean', 'target', 'worst body', 'target'], rows)
}

/** Every ratio of one row. */
export function detail({ id, peers, shapes, sizes, cells }) {
  const show = (size, shape) => {
    const { ratio, speed } = cells.find((cell) => cell.size === size && cell.shape === shape)
    return `${times(ratio)} (${whole(speed)})`
  }
  const grid = table(
    ['size', ...shapes],
    sizes.map((size) => [size, ...shapes.map((shape) => show(size, shape))]),
  )
  return `### ${id}\n\nAgainst the fastest of: ${peers.join('; ')}.\n\n${grid}`
}

/** MB/s of each contender in a row, at one size. */
export function speeds({ ours, peers, cells }, size) {
  const rows = cells
    .filter((cell) => cell.size === size)
    .map(({ shape, speed, peerSpeeds }) => [shape, whole(speed), ...peers.map((peer) => whole(peerSpeeds[peer]))])
  return table([`MB/s, ${size}`, ours, ...peers], rows)
}
