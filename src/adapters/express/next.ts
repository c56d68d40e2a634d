/**
 * Runs a middleware's work, and calls `next` with the error that it gives or throws, if any. The promise carries the
 * request's AsyncLocalStorage context over to `next`, which a stream's events would not.
 */
export function callNext(next: (error?: unknown) => void, work: (done: (error?: unknown) => void) => void): void {
  const call = (error: unknown): void => {
    try {
      next(error)
    } catch (thrown) {
      // Under body-parser and multer this is an uncaught exception, and not an unhandled rejection.
      process.nextTick(() => {
        throw thrown
      })
    }
  }
  new Promise(work).then(call, call)
}
