const QUIET_MS = 700
const REDRAW_MS = 200
const BAR = 24

/** A progress bar on standard error, for long work on a terminal. */
export class Progress {
  done = 0
  /** `NaN` once an input of unknown size is counted in. */
  total = 0
  readonly #started = performance.now()
  readonly #stderr: NodeJS.WriteStream
  readonly #timer: NodeJS.Timeout | undefined
  #shown = false

  constructor(stderr: NodeJS.WriteStream) {
    this.#stderr = stderr
    if (stderr.isTTY) this.#timer = setInterval(() => this.#draw(), REDRAW_MS).unref()
  }

  stop(): void {
    clearInterval(this.#timer)
    if (this.#shown) this.#stderr.write('\r\x1b[K')
    this.#shown = false
  }

  #draw(): void {
    const elapsed = performance.now() - this.#started
    if (elapsed < QUIET_MS || this.done === 0) return
    this.#shown = true
    const line = progressLine(this.done, this.total, elapsed / 1000)
    this.#stderr.write(`\r${line.slice(0, (this.#stderr.columns || 80) - 1)}\x1b[K`)
  }
}

function progressLine(done: number, total: number, seconds: number): string {
  const rate = `${size(done / seconds)}/s`
  if (!(total >= done)) return `${size(done)}  ${rate}`
  const bar = '#'.repeat(Math.floor((BAR * done) / total)).padEnd(BAR, '-')
  const left = Math.ceil(((total - done) / done) * seconds)
  const clock = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`
  return `[${bar}] ${size(done)} of ${size(total)}  ${rate}  ${clock} left`
}

function size(bytes: number): string {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(bytes) / 3)))
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`
}
