// formtap/multer as it is installed: required, with multer-s3 against a mock of S3, and without @types/multer.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { buffer } from 'node:stream/consumers'
import { test } from 'node:test'
import { S3Client } from '@aws-sdk/client-s3'
import express from 'express'
import multerS3 from 'multer-s3'
import { at, run, tool, write } from './project.js'

const multer = createRequire(at('index.js'))('formtap/multer')
const MiB = 2 ** 20

async function serve(t, handler) {
  const server = createServer(handler).listen(0, '127.0.0.1')
  await once(server, 'listening')
  t.after(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

/** Keeps objects, whether they come whole or in parts. */
async function mockS3(t) {
  const objects = new Map()
  const unfinished = new Map()
  const endpoint = await serve(t, async (req, res) => {
    const { pathname, searchParams: query } = new URL(req.url, 'http://localhost')
    const key = pathname.slice('/bucket/'.length)
    const bytes = await buffer(req)
    res.setHeader('etag', '"tag"')
    if (key === 'denied') res.writeHead(403).write('<Error><Code>AccessDenied</Code></Error>')
    else if (req.method === 'DELETE') (query.has('uploadId') ? unfinished : objects).delete(key)
    else if (query.has('partNumber')) unfinished.get(key)[query.get('partNumber') - 1] = bytes
    else if (req.method === 'PUT') objects.set(key, bytes)
    else {
      if (query.has('uploads')) unfinished.set(key, [])
      else {
        objects.set(key, Buffer.concat(unfinished.get(key)))
        unfinished.delete(key)
      }
      res.write('<Result><UploadId>id</UploadId></Result>')
    }
    res.end()
  })
  const s3 = new S3Client({
    endpoint,
    region: 'us-east-1',
    credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
    defaultsMode: 'standard',
    forcePathStyle: true,
  })
  t.after(() => s3.destroy())
  return { s3, objects, unfinished }
}

for (const [name, contentType] of [
  ['multer-s3', undefined],
  ['multer-s3 that sniffs types', multerS3.AUTO_CONTENT_TYPE],
]) {
  async function upload(t, files) {
    const { s3, ...bucket } = await mockS3(t)
    const key = (_req, file, done) => done(null, file.originalname)
    const storage = multerS3({ s3, bucket: 'bucket', key, contentType })
    const middleware = multer({ storage, limits: { fileSize: 12 * MiB } }).array('f')
    const app = express().use((req, res) =>
      middleware(req, res, (error) => res.json({ error: error?.code ?? error?.name, files: req.files })),
    )
    const body = new FormData()
    for (const [filename, bytes] of Object.entries(files)) body.append('f', new Blob([bytes]), filename)
    const response = await fetch(await serve(t, app), { method: 'POST', body })
    return { ...bucket, ...(await response.json()) }
  }

  test(`${name} stores a small file, and a large one in parts`, async (t) => {
    const sent = { small: randomBytes(100), large: randomBytes(11 * MiB) }
    const { objects, files } = await upload(t, sent)
    assert.deepEqual(Object.fromEntries(objects), sent)
    assert.deepEqual(
      files.map(({ key }) => key),
      ['small', 'large'],
    )
  })

  for (const [code, last] of [
    ['LIMIT_FILE_SIZE', { large: randomBytes(13 * MiB) }],
    ['AccessDenied', { denied: 'x' }],
  ]) {
    test(`${name} leaves nothing after ${code}`, async (t) => {
      const { error, objects, unfinished } = await upload(t, { small: 'x', ...last })
      assert.deepEqual([error, objects.size, unfinished.size], [code, 0, 0])
    })
  }
}

for (const [type, imported] of [
  ['commonjs', "import multer = require('formtap/multer')"],
  ['module', "import multer from 'formtap/multer'"],
]) {
  test(`its types stand alone, from ${type}`, () => {
    write(type, {
      'package.json': { type },
      'tsconfig.json': { compilerOptions: { strict: true, module: 'node16', target: 'es2022', types: ['node'] } },
      'main.ts': `${imported}
        import type { Request } from 'express'
        export const sizeOf = (req: Request): number | undefined => req.file?.size
        const options: multer.Options = { storage: multer.memoryStorage() }
        const error: multer.MulterError = new multer.MulterError('LIMIT_FILE_SIZE')
        console.log(typeof multer(options).single('f'), error.message)`,
    })
    run(type, tool('tsc'))
    assert.equal(run(type, process.execPath, 'main.js'), 'function File too large\n')
  })
}
