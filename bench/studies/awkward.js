import { AWKWARD } from '../bodies/awkward.js'
import { table, whole } from '../markdown.js'
import { probe } from '../probe.js'

export async function awkward() {
  const rows = []
  const options = { execArgv: ['--expose-gc', '--max-old-space-size=1024'] }
  for (const [name, [size]] of Object.entries(AWKWARD)) {
    const usual = await probe('awkward', [name, 1], options)
    const tenfold = await probe('awkward', [name, 10], options)
    rows.push([
      name,
      whole(size),
      whole(usual.ms),
      whole(tenfold.ms),
      whole(tenfold.stall),
      tenfold.refusal ? `\`${tenfold.refusal}\`` : 'read',
    ])
  }
  return table(['body', 'n', 'ms at n', 'ms at 10n', 'longest stall at 10n, ms', 'outcome'], rows)
}
