const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

/** Cleans up before a signal ends the process. Gives the function that stops watching. */
export function onInterrupt(cleanUp: () => void): () => void {
  const interrupted = (signal: NodeJS.Signals): void => {
    cleanUp()
    process.kill(process.pid, signal)
  }
  for (const signal of SIGNALS) process.once(signal, interrupted)
  return (): void => {
    for (const signal of SIGNALS) process.off(signal, interrupted)
  }
}
