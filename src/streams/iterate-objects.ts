import { finished, type Readable } from 'node:stream'

/**
 * Iterates an object stream, through its own `read`, with far less work for each object than Node's own
 * iterator. Unlike that one, it gives the objects that were buffered before an error.
 */
export function iterateObjects<Item>(stream: Readable, read: () => unknown): AsyncIterableIterator<Item> {
  const waiting: (() => void)[] = []
  let outcome: { error: Error | null | undefined } | undefined
  let left = false
  const wake = (): void => {
    for (const resume of waiting.splice(0)) resume()
  }
  stream.on('readable', wake)
  finished(stream, { writable: false }, (error) => {
    outcome ??= { error }
    wake()
  })

  function next(): Promise<IteratorResult<Item>> {
    const value = waiting.length === 0 && !left ? (read() as Item | null) : null
    if (value !== null) return Promise.resolve({ value, done: false })
    if (!outcome) return new Promise((resolve) => waiting.push(() => resolve(next())))
    const { error } = outcome
    outcome.error = undefined
    return error ? Promise.reject(error) : Promise.resolve({ value: undefined, done: true })
  }

  return {
    next,
    async return(): Promise<IteratorResult<Item>> {
      left = true
      outcome = { error: undefined }
      stream.destroy()
      return { value: undefined, done: true }
    },
    [Symbol.asyncIterator]() {
      return this
    },
  }
}
