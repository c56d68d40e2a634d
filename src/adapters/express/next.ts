import { AsyncResource } from 'node:async_hooks'

/**
 * Runs a middleware's work, and calls `next` with the error that it gives or throws, if any. `next` runs in the
 * request's AsyncLocalStorage context, which a stream's events do not carry. It runs outside any promise, so that what
 * it throws is an uncaught exception, as it is under body-parser and multer.
 */
export function callNext(next: (error?: unknown) => void, work: (done: (error?: unknown) => void) => void): void {
  const context = new AsyncResource('formtap')
  const done = (error?: unknown): void => process.nextTick(() => context.runInAsyncScope(next, undefined, error))
  try {
    work(done)
  } catch (error) {
    done(error)
  }
}
