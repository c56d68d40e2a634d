export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1]
}

export function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length)
}
