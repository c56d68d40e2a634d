import type { Flag, Flags } from './flags.js'
import type { Input } from './input/input.js'
import type { Output } from './output/write.js'
import type { Screen } from './terminal.js'

export interface Call {
  args: string[]
  flags: Flags
  input: Input
  screen: Screen
  /** Writes a line to standard error. */
  note(line: string): void
}

export interface Command {
  /** How it is called, after its name. */
  usage: string
  arity: [least: number, most: number]
  /** The flags that it takes besides `--output`. */
  flags: Flag[]
  run(call: Call): Output
}
