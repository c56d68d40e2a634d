import { FormError } from '../core/errors.js'
import type { Intake } from './intake.js'
import { quietly, type SourceReader } from './source.js'

/** These refusals leave the body to someone else. */
export function leavesBodyAlone(error: unknown): boolean {
  if (!(error instanceof FormError)) return false
  return error.code === 'ERR_FORM_UNSUPPORTED_TYPE' || error.code === 'ERR_FORM_BODY_CONSUMED'
}

/** Reads a source into an intake, at the intake's pace, and releases the source if that stops early. */
export function pump(source: unknown, open: () => SourceReader, intake: Intake): void {
  intake.onFailure = (error: unknown): void => {
    if (!leavesBodyAlone(error)) quietly(async () => open().release())
  }
  intake.watchSignal()
  intake.start(source)
  if (intake.closed) return
  const reader = open()
  intake.onFailure = (): void => reader.release()
  readAll(reader, intake).catch((error: unknown) => intake.sourceFailed(error))
}

async function readAll(reader: SourceReader, intake: Intake): Promise<void> {
  while (!intake.closed) {
    const { done, value } = await reader.next()
    const wait = done ? intake.end() : intake.write(value)
    if (wait) await wait
  }
}
