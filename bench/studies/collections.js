// A full garbage collection makes V8 forget the shapes of objects that are all dead, and discard the code that was
// compiled for them. This shows whether the objects that formtap keeps alive for that reason do their job.
import { table, times, whole } from '../markdown.js'
import { probe } from '../probe.js'

const READERS = {
  '`collect`': ['collect, 20 keys', 'grid', '200 KB'],
  '`decode`': ['decode, 20 keys', 'grid', '200 KB'],
  '`FormParser`': ['FormParser', 'grid', '200 KB'],
  '`receive`': ['receive', 'a 30 KB file', 'as it is'],
}

export async function collections(checkout) {
  const lines = []
  for (const from of new Set([undefined, checkout])) {
    const line = [from ?? 'this build']
    for (const args of Object.values(READERS)) {
      const { steady, collected } = await probe('collections', [...args, from ?? ''])
      line.push(`${times(collected / steady)} (${whole(collected)} of ${whole(steady)})`)
    }
    lines.push(line)
  }
  return table(['speed just after a full collection, over the steady speed (MB/s)', ...Object.keys(READERS)], lines)
}
