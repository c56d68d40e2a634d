import type { Flags } from '../flags.js'
import type { Input } from '../input/input.js'
import type { Screen } from '../terminal.js'

/** What a command is run with. */
export interface Call {
  args: string[]
  flags: Flags
  input: Input
  screen: Screen
  /** Writes a line to standard error. */
  note(line: string): void
}
