import { readFileSync } from 'node:fs'
import type { Chunk } from '../core/bytes.js'
import { quote } from '../core/errors.js'
import type { Command } from './command.js'
import { escapeText, unescapeText } from './commands/component.js'
import { decode } from './commands/decode.js'
import { encode } from './commands/encode.js'
import { get } from './commands/get.js'
import { url } from './commands/url.js'
import { describe, UsageError } from './failure.js'
import { type Flag, type Flags, readArguments } from './flags.js'
import { HELP } from './help.js'
import { Input } from './input/input.js'
import { findDestination } from './output/destination.js'
import { type Output, print } from './output/write.js'
import { Progress } from './progress.js'
import { Screen, type Stdio } from './terminal.js'

const COMMANDS = new Map(Object.entries({ decode, get, encode, escape: escapeText, unescape: unescapeText, url }))

/** Runs the command line, and gives its exit status. */
export async function run(argv: string[], stdio: Stdio): Promise<number> {
  const progress = new Progress(stdio.stderr)
  const input = new Input(stdio, progress)
  const note = (line: string): void => {
    progress.stop()
    stdio.stderr.write(`${line}\n`)
  }
  try {
    const {
      values: flags,
      positionals: [name, ...args],
    } = readArguments(argv)
    if (flags.help || flags.version) {
      await print([flags.help ? HELP : `${version()}\n`], stdio.stdout)
      return 0
    }
    const command = choose(name, args, flags)
    const destination = findDestination(flags.output, stdio)
    const screen = new Screen(destination.isTerminal, stdio.env)
    const output = command.run({ args, flags, input, screen, note })
    await destination.write(screen.isTerminal ? replacing(progress, output) : output)
    return 0
  } catch (error) {
    // Whoever closed the pipe has all that they want.
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return 0
    note(`formtap: ${describe(error, input.place)}`)
    return error instanceof UsageError ? 2 : 1
  } finally {
    progress.stop()
    input.close()
  }
}

function choose(name: string | undefined, args: string[], flags: Flags): Command {
  const command = COMMANDS.get(name ?? '')
  if (!command) {
    const fault = name === undefined ? 'A command is needed' : `There is no command ${quote(name)}`
    throw new UsageError(`${fault}: use ${[...COMMANDS.keys()].join(', ')}`)
  }
  const [least, most] = command.arity
  if (args.length < least || args.length > most) throw new UsageError(`Usage: formtap ${name} ${command.usage}`)
  if (flags.output === '') throw new UsageError('--output takes the name of a file')
  if (flags.files === '') throw new UsageError('--files takes the name of a folder')
  const stray = Object.keys(flags).find((flag) => flag !== 'output' && !command.flags.includes(flag as Flag))
  if (stray) throw new UsageError(`${name} does not take --${stray}`)
  return command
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
