import fs, { type Stats } from 'node:fs'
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
  const existing = fs.statSync(path, { throwIfNoEntry: false })
  if (existing?.isDirectory() || path.endsWith(sep)) throw new Error(`${path}: is a directory`)

  const target = followLinks(path)
  const descriptor = OWN_DESCRIPTOR.exec(target)?.[1]
  if (descriptor !== undefined && !existing) throw new Error(`${path}: is not open`)
  const standard = [stdio.stdout, stdio.stderr].find((stream) => existing && writesTo(stream, existing))
  // If it were opened again by its name, a file would lose its position, and a socket would refuse.
  if (descriptor !== undefined && (existing?.isFile() || (existing?.isSocket() && !standard))) {
    return { isTerminal: false, write: (output) => writeToDescriptor(output, Number(descriptor)) }
  }
  if (standard) return toStream(standard)
  if (existing && !existing.isFile()) {
    const isTerminal = existing.isCharacterDevice() && opensTerminal(path)
    return { isTerminal, write: (output) => fs.promises.writeFile(path, output, { flag: 'a' }) }
  }
  return { isTerminal: false, write: (output) => saveWhole(output, target, existing) }
}

function toStream(stream: StandardStream): Destination {
  return { isTerminal: stream.isTTY === true, write: (output) => print(output, stream) }
}

/** The name that a chain of links leads to, which need not exist yet. A descriptor's link is not followed. */
function followLinks(path: string): string {
  const folder = fs.realpathSync.native(dirname(path))
  const name = join(folder, basename(path))
  if (OWN_DESCRIPTOR.test(name) || !fs.lstatSync(name, { throwIfNoEntry: false })?.isSymbolicLink()) return name
  const next = fs.readlinkSync(name)
  // `join` would cancel a `..` against a folder that may be a link itself.
  return followLinks(isAbsolute(next) ? next : folder + sep + next)
}

function writesTo({ fd }: StandardStream, file: Stats): boolean {
  const own = fd === undefined ? undefined : fs.fstatSync(fd)
  return own?.ino === file.ino && own.dev === file.dev
}

function opensTerminal(device: string): boolean {
  const fd = fs.openSync(device, fs.constants.O_WRONLY | fs.constants.O_NOCTTY)
  const answer = isatty(fd)
  fs.closeSync(fd)
  return answer
}
