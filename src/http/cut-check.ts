import { createDecompressor, type Decompressor } from '#platform'
import type { Coding } from './headers.js'

/** `amount=1000` in each coding, less its last two bytes. */
const CUT_SAMPLES: Readonly<Record<Coding, string>> = {
  gzip: '1f8b08000000000000034bcccd2fcd2bb135343030000006de463e0b00',
  deflate: '789c4bcccd2fcd2bb135343030000018d6',
  br: '1b0a00f8257a8a10458a9768',
  zstd: '28b52ffd200b590000616d6f756e743d3130',
}

const verdicts = new Map<Coding, boolean>()

/** Whether the runtime has the coding, and can tell a cut body from a short one. Some give `amount=10`. */
export async function noticesCut(coding: Coding): Promise<boolean> {
  // Workers forbid one request to wait for another's promise, so only the result is shared.
  if (!verdicts.has(coding)) verdicts.set(coding, await trySample(coding))
  return verdicts.get(coding) as boolean
}

async function trySample(coding: Coding): Promise<boolean> {
  let decompressor: Decompressor
  try {
    decompressor = createDecompressor(coding)
  } catch {
    return false
  }
  const sample = Uint8Array.from(CUT_SAMPLES[coding].match(/../g) as string[], (hex) => Number.parseInt(hex, 16))
  const drain = async (): Promise<void> => {
    while (await decompressor.read());
  }
  try {
    await Promise.all([drain(), decompressor.write(sample).then(() => decompressor.end())])
    return false
  } catch {
    return true
  } finally {
    decompressor.destroy()
  }
}
