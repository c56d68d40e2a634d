// Imports a table of any length, posted as rows[0][sku]=...&rows[0][price]=..., a batch at a time.
import { createServer } from 'node:http'
import { setTimeout } from 'node:timers/promises'
import { rows } from 'formtap'

const BATCH = 1000

/** Stands in for a database. While it works the loop below waits, and so does the sender. */
async function insert(batch) {
  await setTimeout(1)
  return batch.length
}

async function importRows(req) {
  let imported = 0
  const batch = []
  // A whole batch is held, so each row gets far less than its default of 32 MiB.
  const options = { multipart: true, only: (key) => key.startsWith('rows['), limits: { textBytes: 16 * 1024 } }
  for await (const { value } of rows(req, 'rows', options)) {
    batch.push({ sku: value.sku, name: value.name, price: value.price })
    if (batch.length === BATCH) imported += await insert(batch.splice(0))
  }
  return imported + (await insert(batch))
}

// Node drops a request that takes over five minutes to arrive, and time spent waiting for us counts.
const server = createServer({ requestTimeout: 60 * 60 * 1000 }, async (req, res) => {
  try {
    res.end(JSON.stringify({ imported: await importRows(req) }))
  } catch (error) {
    // Earlier batches are in by now, so a real import runs in a transaction and rolls back here.
    res.writeHead(error.status ?? 500).end(error.message)
  }
})

server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))
