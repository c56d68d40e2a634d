const WIDTH = 760
const LEFT = 80
const BAR = 15
const GROUP = 2 * BAR + 14
const TOP = 64

/** An SVG bar chart of one row at one size: formtap beside the fastest peer, for each body. */
export function chart({ cells }, size, caption) {
  const shown = cells.filter((cell) => cell.size === size)
  const scale =
    (WIDTH - LEFT - 170) / Math.max(...shown.flatMap(({ speed, peer, peerSpeeds }) => [speed, peerSpeeds[peer]]))
  const bar = (y, speed, fill, label) => {
    const width = Math.round(speed * scale)
    return `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR - 1}" fill="${fill}"/><text x="${LEFT + width + 6}" y="${y + 11}">${Math.round(speed)} ${label}</text>`
  }
  const groups = shown.map(({ shape, speed, peer, peerSpeeds, ratio }, at) => {
    const y = TOP + at * GROUP
    return [
      `<text x="${LEFT - 10}" y="${y + BAR + 4}" text-anchor="end" font-size="14">${shape}</text>`,
      bar(y, speed, '#0b7285', `<tspan font-weight="bold">formtap, ${ratio.toFixed(1)}x</tspan>`),
      bar(y + BAR, peerSpeeds[peer], '#adb5bd', peer),
    ].join('')
  })
  const height = TOP + shown.length * GROUP + 4
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="sans-serif" font-size="12" fill="#212529">
<title>Parsing speed of formtap and of the fastest peer</title>
<rect width="${WIDTH}" height="${height}" fill="#fff"/>
<text x="16" y="26" font-size="16" font-weight="bold">FormParser events and the fastest of six peers, in MB/s</text>
<text x="16" y="46">${caption}</text>
${groups.join('\n')}
</svg>
`
}
