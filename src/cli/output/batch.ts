import { SLICE_BYTES } from '../../core/bytes.js'

/** Takes a piece of output. A promise means that the writer has to wait for it. */
export type Emit = (text: string) => Promise<void> | undefined

/**
 * Joins what `produce` emits, since a write for each field would take longer than parsing it. A batch goes out
 * when it is full, when `produce` has to wait for input, and before an error.
 */
export async function* batched(produce: (emit: Emit) => Promise<void>): AsyncGenerator<string> {
  let batch = ''
  let isOver = false
  let wakeReader: (() => void) | undefined
  let wakeProducer: (() => void) | undefined

  const produced = produce((text) => {
    if (batch === '') setImmediate(() => wakeReader?.())
    batch += text
    if (batch.length < SLICE_BYTES) return undefined
    wakeReader?.()
    return new Promise((resolve) => {
      wakeProducer = resolve
    })
  })
  const finish = (): void => {
    isOver = true
    wakeReader?.()
  }
  produced.then(finish, finish)

  while (batch !== '' || !isOver) {
    if (batch === '') {
      await new Promise<void>((resolve) => {
        wakeReader = resolve
      })
      continue
    }
    const ready = batch
    batch = ''
    wakeProducer?.()
    yield ready
  }
  await produced
}
