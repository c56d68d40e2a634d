export function table(head, rows) {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

export const whole = (number) => (Math.round(number) || 0).toLocaleString('en-US')
export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}x`
