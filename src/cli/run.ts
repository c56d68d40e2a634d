import { readFileSync } from 'node:fs'
import type { Chunk } from '../core/bytes.js'
import { quote } from '../core/errors.js'
import type { Call } from './commands/call.js'
import { COMMANDS } from './commands/index.js'
import { describe, UsageError } from './failure.js'
import { type Flag, type Flags, readArguments, takes } from './flags.js'
import { HELP } from './help.js'
import { Input } from './input/input.js'
import { findDestination } from './output/destination.js'
import { type Output, print } from './output/write.js'
import { Progress } from './progress.js'
import { Screen, type Stdio } from './terminal.js'

/** Runs the command line, and gives its exit status. */
export async function run(argv: string[], stdio: Stdio): Promise<number> {
  const progress = new Progress(stdio.stderr)
  const input = new Input(stdio.stdin, progress)
  const note = (line: string): void => {
    progress.stop()
    stdio.stderr.write(`${line}\n`)
  }
  try {
    const { values: flags, positionals } = readArguments(argv)
    const [name = '', ...args] = positionals
    if (flags.help || flags.version) {
      await print([flags.help ? HELP : `${version()}\n`], stdio.stdout)
      return 0
    }
    const command = choose(name, args, flags)
    const destination = findDestination(flags.output, stdio)
    const screen = new Screen(destination.isTerminal, stdio.env)
    const output = command({ args, flags, input, screen, note })
    await destination.write(screen.isTerminal ? replacing(progress, output) : output)
    return 0
  } catch (error) {
    // A reader such as `head` closes the pipe when it has read enough, which is no failure.
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return 0
    note(`formtap: ${describe(error, input.place)}`)
    return error instanceof UsageError ? 2 : 1
  } finally {
    progress.stop()
  }
}

function choose(name: string, args: string[], flags: Flags): (call: Call) => Output {
  const command = COMMANDS.get(name)
  if (!command) {
    const fault = name === '' ? 'A command is needed' : `There is no command ${quote(name)}`
    throw new UsageError(`${fault}: use ${[...COMMANDS.keys()].join(', ')}`)
  }
  const { least, most, usage } = command
  if (args.length < least || args.length > most) throw new UsageError(`Usage: formtap ${name} ${usage}`)
  if (flags.output === '') throw new UsageError('--output takes the name of a file')
  if (flags.files === '') throw new UsageError('--files takes the name of a folder')
  const stray = Object.keys(flags).find((flag) => !takes(name, flag as Flag))
  if (stray) throw new UsageError(`${name} does not take --${stray}`)
  return command.run
}

/** Output on the terminal takes the place of the progress bar. */
async function* replacing(progress: Progress, output: Output): AsyncGenerator<Chunk> {
  for await (const chunk of output) {
    progress.stop()
    yield chunk
  }
}

function version(): string {
  return JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version
}
