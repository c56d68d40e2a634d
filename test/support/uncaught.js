/** Runs `act`, and says how the first error that nobody catches reaches the process. */
export async function firstUncaught(act) {
  const events = ['uncaughtException', 'unhandledRejection']
  // The test runner's own listeners would fail the run.
  const saved = events.map((event) => process.listeners(event))
  try {
    return await new Promise((resolve) => {
      for (const event of events) process.removeAllListeners(event).on(event, (error) => resolve([event, error]))
      act()
    })
  } finally {
    for (const [at, event] of events.entries()) {
      process.removeAllListeners(event)
      for (const listener of saved[at]) process.on(event, listener)
    }
  }
}
