/** Runs users' code that is meant to call back. If it throws or rejects instead, `failed` has the error. */
export function guard(run: () => unknown, failed: (error: unknown) => void): void {
  // To `next`, a falsy error would mean success.
  const report = (error: unknown): void => failed(error || new Error('A callback failed without an error'))
  try {
    const result = run()
    if (result instanceof Promise) result.catch(report)
  } catch (error) {
    report(error)
  }
}
