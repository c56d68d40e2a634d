import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs'
import { open } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, sep } from 'node:path'
import { isatty } from 'node:tty'
import type { Stdio } from '../terminal.js'
import { saveWhole } from './save.js'
import { type Output, print, type StandardStream, writeToDescriptor } from './write.js'

/** Where a command's output goes. */
export interface Destination {
  isTerminal: boolean
  write(output: Output): Promise<void>
}

const OWN_DESCRIPTOR = new RegExp(`^/(?:dev|proc/${process.pid}(?:/task/\\d+)?)/fd/(\\d+)$`)

/** What `-o` names. Only an ordinary file is replaced; everything else is written to. */
export function findDestination(path: string | undefined, stdio: Stdio): Destination {
  if (path === undefined || path === '-') return toStream(stdio.stdout)
  const existing = statSync(path, { throwIfNoEntry: false })
  if (existing?.isDirectory() || path.endsWith(sep)) throw new Error(`${path}: is a directory`)

  const target = followLinks(path)
  const descriptor = OWN_DESCRIPTOR.exec(target)?.[1]
  if (descriptor !== undefined && !existing) throw new Error(`${path}: is not open`)
  const standard = [stdio.stdout, stdio.stderr].find((stream) => existing && writesTo(stream, existing))
  // Opened again by its name, a file would lose its position, and a socket would refuse.
  if (descriptor !== undefined && (existing?.isFile() || (existing?.isSocket() && !standard))) {
    return { isTerminal: false, write: (output) => writeToDescriptor(output, Number(descriptor)) }
  }
  if (standard) return toStream(standard)
  if (existing && !existing.isFile()) {
    const isTerminal = existing.isCharacterDevice() && opensTerminal(path)
    return { isTerminal, write: (output) => writeToDevice(output, path) }
  }
  return { isTerminal: false, write: (output) => saveWhole(output, target, existing) }
}

function toStream(stream: StandardStream): Destination {
  return { isTerminal: stream.isTTY === true, write: (output) => print(output, stream) }
}

/** The name at the end of the links, which need not exist yet. A descriptor is an end, though it looks like a link. */
function followLinks(path: string): string {
  const folder = realpathSync.native(dirname(path))
  const name = join(folder, basename(path))
  if (OWN_DESCRIPTOR.test(name) || !lstatSync(name, { throwIfNoEntry: false })?.isSymbolicLink()) return name
  const next = readlinkSync(name)
  // Not joined, which would cancel a `..` against a folder that may be a link itself.
  return followLinks(isAbsolute(next) ? next : folder + sep + next)
}

function writesTo({ fd }: StandardStream, file: Stats): boolean {
  const own = fd === undefined ? undefined : fstatSync(fd)
  return own?.ino === file.ino && own.dev === file.dev
}

function opensTerminal(device: string): boolean {
  const fd = openSync(device, constants.O_WRONLY | constants.O_NOCTTY)
  const answer = isatty(fd)
  closeSync(fd)
  return answer
}

async function writeToDevice(output: Output, path: string): Promise<void> {
  const device = await open(path, 'a')
  try {
    for await (const chunk of output) await device.writeFile(chunk)
  } finally {
    await device.close()
  }
}
