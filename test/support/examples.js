import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** Starts an example as a user would, on a free port, and with a temporary folder of its own. */
export async function startExample(name, env) {
  const folder = mkdtempSync(join(tmpdir(), 'formtap-'))
  const script = fileURLToPath(new URL(`../../examples/${name}`, import.meta.url))
  const child = spawn(process.execPath, [script], {
    env: { ...process.env, PORT: '0', TMPDIR: folder, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const nextLine = async () => String(await once(child.stdout, 'data'))
  const [address] = /http:\S+/.exec(await nextLine())
  const stop = () => {
    child.kill()
    rmSync(folder, { recursive: true })
  }
  return { address, folder, nextLine, stop }
}
