// node --expose-gc slow-disk.js FOLDER COUNT SIZE CHUNK: receives files on a slow disk, and prints the most that it held.
import fs from 'node:fs'
import { promisify } from 'node:util'
import { leftovers } from './leftovers.js'
import { file, form, MULTIPART } from './multipart.js'

const [directory, ...numbers] = process.argv.slice(2)
const [count, size, chunk] = numbers.map(Number)
const body = Buffer.from(form(...Array(count).fill(file('a', 'f', 'x'.repeat(size)))))
const most = { descriptors: 0, waiting: 0, heap: 0 }
let sent = 0
let written = 0
let writes = 0

function usedHeap() {
  globalThis.gc()
  return process.memoryUsage().heapUsed
}

function measure() {
  most.descriptors = Math.max(
    most.descriptors,
    leftovers(directory).filter((path) => path.startsWith(directory)).length,
  )
  most.waiting = Math.max(most.waiting, sent - written)
  if (writes++ < 3) most.heap = Math.max(most.heap, usedHeap() - heapBefore)
}

const { writev } = fs
fs.writev = (descriptor, pieces, ...rest) => {
  const done = rest.pop()
  setTimeout(() => {
    measure()
    writev(descriptor, pieces, ...rest, (error, bytes) => {
      written += bytes
      done(error, bytes, pieces)
    })
  }, 20)
}
fs.writev[promisify.custom] = (...args) =>
  new Promise((resolve, reject) =>
    fs.writev(...args, (error, bytesWritten) => (error ? reject(error) : resolve({ bytesWritten }))),
  )

function* source() {
  while (sent < body.length) {
    sent += chunk
    yield body.subarray(sent - chunk, sent)
  }
}

const { receive } = await import('formtap')
const heapBefore = usedHeap()
await receive(source(), { headers: MULTIPART.headers, store: { directory } })
console.log(JSON.stringify({ ...most, stored: written }))
