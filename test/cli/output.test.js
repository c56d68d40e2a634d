import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { findDestination } from '../../src/cli/output/destination.ts'

const MAIN = resolve('dist/cli/main.js')
const isRoot = process.getuid() === 0
const NOBODY = 65534

let folder
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'formtap-output-'))
})
afterEach(() => {
  vi.restoreAllMocks()
  fs.rmSync(folder, { recursive: true })
})

const at = (name) => join(folder, name)
const text = (name) => fs.readFileSync(at(name), 'utf8')
const names = () => fs.readdirSync(folder).sort()

function shell(script) {
  const env = { ...process.env, NODE: process.execPath, MAIN, LONG: `a=${'x'.repeat(3000)}` }
  const prelude = 'formtap() { "$NODE" "$MAIN" "$@"; }\n'
  const { status, stdout, stderr } = spawnSync('sh', ['-c', prelude + script], { cwd: folder, env, encoding: 'utf8' })
  return { status, stdout, stderr }
}

describe('as a process', () => {
  test.each(['> out', '-o - > out', '-o /dev/stdout > out', '-o /dev/fd/3 3> out', '-o out'])(
    'a short last write fails with %s',
    (redirection) => {
      expect(shell(`ulimit -f 1; formtap encode "$LONG" ${redirection}`)).toMatchObject({
        status: 1,
        stderr: 'formtap: Cannot write: file too large\n',
      })
    },
  )

  test.each([
    '-o /dev/stdout >> log',
    '-o /dev/stderr 2>> log',
    '-o /dev/fd/3 3>> log',
    '-o link >> log',
    '-o - >> log',
    '-o log >> log',
    '-o /dev/stdout | cat >> log',
    '-o /dev/fd/3 3>&1 > /dev/null | cat >> log',
  ])('%s adds to the log', (redirection) => {
    const { status } = shell(`echo old > log; ln -s /dev/stdout link; formtap encode a=1 ${redirection}`)
    expect([status, text('log'), names()]).toEqual([0, 'old\na=1', ['link', 'log']])
  })

  test('output keeps its place among that of other programs', () => {
    shell('{ printf "<"; formtap encode a=1 -o /dev/stdout; printf ">"; } > out')
    expect(text('out')).toBe('<a=1>')
  })

  test('a socket is written to by its descriptor', () => {
    expect(shell('formtap encode a=1 -o /dev/fd/3 3>&1 > /dev/null')).toEqual({ status: 0, stdout: 'a=1', stderr: '' })
  })

  test('an error is still reported after output to standard error', () => {
    expect(shell('printf "a=1&b=2" | formtap decode --fields 1 -o /dev/stderr').stderr).toMatch(/"1"}\nformtap: byte 4/)
  })

  test('a read-only file stays as it is', () => {
    const { status, stderr } = shell('printf old > out; chmod 444 out; formtap encode a=1 -o out')
    expect([status, stderr, text('out')]).toEqual([1, expect.stringMatching(/out: is read-only/), 'old'])
  })

  test('a file can be rewritten from itself, under all its names', () => {
    const { status } = shell('printf "a=1&b=2" > one; ln one two; formtap get b one -o one')
    expect([status, text('one'), text('two'), names()]).toEqual([0, '2', '2', ['one', 'two']])
  })
})

describe('a destination', () => {
  const write = async (path, content, stdout = {}) => findDestination(path, { stdout, stderr: {} }).write([content])
  const refusing = (code) => () => {
    throw Object.assign(new Error(code), { code })
  }

  beforeEach(() => fs.writeFileSync(at('out'), 'older'))

  test('keeps its owner, group and mode', async () => {
    if (isRoot) fs.chownSync(at('out'), NOBODY, NOBODY)
    else fs.chownSync(at('out'), process.getuid(), process.getgroups().at(-1))
    fs.chmodSync(at('out'), 0o664)
    const { uid, gid, mode } = fs.statSync(at('out'))
    await write(at('out'), 'new')
    expect([text('out'), fs.statSync(at('out'))]).toMatchObject(['new', { uid, gid, mode }])
  })

  test.each(['new', 'newer and longer'])('is written in place where a draft cannot take its owner', async (content) => {
    vi.spyOn(fs, 'fchownSync').mockImplementation(refusing('EPERM'))
    const { ino } = fs.statSync(at('out'))
    await write(at('out'), content)
    expect([text('out'), fs.statSync(at('out')).ino, names()]).toEqual([content, ino, ['out']])
  })

  test('is written in a folder that takes no new file', async () => {
    fs.chmodSync(folder, 0o555)
    // No folder is closed to root, so its answer is played.
    if (isRoot) vi.spyOn(fs, 'accessSync').mockReturnValueOnce().mockImplementationOnce(refusing('EACCES'))
    const { ino } = fs.statSync(at('out'))
    await write(at('out'), 'new').finally(() => fs.chmodSync(folder, 0o700))
    expect([text('out'), fs.statSync(at('out')).ino]).toEqual(['new', ino])
  })

  test('stays as it was when the disk fills during a write in place', async () => {
    fs.linkSync(at('out'), at('twin'))
    const { writeSync } = fs
    vi.spyOn(fs, 'writeSync').mockImplementation((fd, block, from, length, position) => {
      if (typeof position !== 'number') return writeSync(fd, block, from, length)
      return position < 8 ? writeSync(fd, block, from, 1, position) : refusing('ENOSPC')()
    })
    await expect(write(at('out'), 'newer and longer')).rejects.toThrow('ENOSPC')
    expect([text('twin'), names()]).toEqual(['older', ['out', 'twin']])
  })

  test('is made where a dangling link leads', async () => {
    fs.mkdirSync(at('deep/inner'), { recursive: true })
    fs.symlinkSync('deep/inner', at('short'))
    fs.symlinkSync('short/../made', at('second'))
    fs.symlinkSync(at('second'), at('first'))
    await write(at('first'), 'new')
    expect([text('deep/made'), fs.readlinkSync(at('second'))]).toEqual(['new', 'short/../made'])
  })

  test('is refused if it is read-only, a folder, a closed descriptor or a loop of links', async () => {
    fs.chmodSync(at('out'), 0o444)
    fs.symlinkSync('loop', at('loop'))
    await expect(write(at('out'), 'new')).rejects.toThrow('read-only')
    await expect(write(folder, 'new')).rejects.toThrow('is a directory')
    await expect(write(at('missing/'), 'new')).rejects.toThrow('is a directory')
    await expect(write('/dev/fd/999', 'new')).rejects.toThrow('/dev/fd/999: is not open')
    await expect(write(at('loop'), 'new')).rejects.toThrow('ELOOP')
    expect([text('out'), names()]).toEqual(['older', ['loop', 'out']])
  })

  test('that is open already is added to', async () => {
    const fd = fs.openSync(at('out'), 'a')
    await write(`/dev/fd/${fd}`, ' 1')
    await write(at('out'), ' 2', { fd })
    await write('/dev/null', ' 3')
    fs.closeSync(fd)
    expect(text('out')).toBe('older 1 2')
  })
})
