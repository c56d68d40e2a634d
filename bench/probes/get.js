// What `formtap get file FILE` does, written with the library.
import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { fields } from 'formtap'

const source = createReadStream(process.argv[2], { highWaterMark: 256 * 1024 })
for await (const { stream } of fields(source, { only: ['file'], stream: true })) await pipeline(stream, process.stdout)
