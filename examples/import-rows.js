// Imports a table of any length, posted as rows[0][sku]=...&rows[0][price]=..., a batch at a time.
import { createServer } from 'node:http'
import { setTimeout } from 'node:timers/promises'
import { fields, splitKey } from 'formtap'

const BATCH = 1000
const COLUMNS = new Set(['sku', 'name', 'price'])

/** Stands in for a database. While it works the loop below waits, and so does the sender. */
async function insert(rows) {
  await setTimeout(1)
  return rows.length
}

async function importRows(req) {
  let imported = 0
  let batch = []
  let current
  for await (const { key, value } of fields(req, { limits: { valueBytes: 4096 } })) {
    const [table, index, column] = splitKey(key)
    if (table !== 'rows' || !COLUMNS.has(column)) continue
    if (index !== current) {
      if (batch.length === BATCH) {
        imported += await insert(batch)
        batch = []
      }
      batch.push({})
      current = index
    }
    batch.at(-1)[column] = value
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
