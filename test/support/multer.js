// Bodies and servers for the tests of formtap/multer.
import fs from 'node:fs'
import net from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import express5 from 'express'
import { onTestFinished } from 'vitest'
import { post, serve } from './servers.js'
import { turn } from './tools.js'

export const TYPE = 'multipart/form-data; boundary=B'

export const part = (head, data) =>
  Buffer.concat(['--B\r\n', head, '\r\n\r\n', data, '\r\n'].map((x) => Buffer.from(x)))
export const text = (name, value = 'x', more = '') =>
  part(`Content-Disposition: form-data; name="${name}"${more}`, value)
export const file = (name, filename = 'a.txt', data = 'data', more = '\r\nContent-Type: text/plain') =>
  text(name, data, `; filename="${filename}"${more}`)
export const form = (...parts) => Buffer.concat([...parts, Buffer.from('--B--\r\n')])
export const keys = (...names) => form(...names.map((name, at) => text(name, `v${at}`)))
export const send = (port, body, headers) => post(port, body, { headers: { 'content-type': TYPE, ...headers } })
export const any = (options) => (multer) => multer(options).any()

export function folder() {
  const path = fs.mkdtempSync(join(tmpdir(), 'formtap-'))
  onTestFinished(() => fs.rmSync(path, { recursive: true }))
  return path
}

/** The files in a folder, and the descriptors that are open on any, where the system shows them. */
export function leftIn(path) {
  const descriptors = fs.existsSync('/proc/self/fd') ? fs.readdirSync('/proc/self/fd') : []
  const targets = descriptors.flatMap((fd) => {
    try {
      return fs.readlinkSync(`/proc/self/fd/${fd}`)
    } catch {
      return []
    }
  })
  return [...fs.readdirSync(path), ...targets.filter((target) => target.startsWith(path))]
}

/** Serves middleware behind an async one. `calls` has what each call of `next` found. */
export async function mount(middleware, { express = express5, before = turn } = {}) {
  const calls = []
  const app = express().use(async (req, res, next) => {
    await before(req, res)
    next()
  })
  app.use((req, res) =>
    middleware(req, res, (error) => {
      calls.push({ error, req, body: req.body, file: req.file, files: req.files })
      if (!res.headersSent) res.json({})
    }),
  )
  return { port: await serve(app), calls }
}

export async function outcome(middleware, body, headers, setting) {
  const { port, calls } = await mount(middleware, setting)
  await send(port, body, headers)
  if (calls.length !== 1) throw new Error(`next was called ${calls.length} times`)
  return calls[0]
}

/** A socket that has sent a request, all but its last bytes. */
export function sendMost(port, body, withheld) {
  const socket = net.connect(port, '127.0.0.1').on('error', () => {})
  socket.write(`POST / HTTP/1.1\r\nhost: localhost\r\ncontent-type: ${TYPE}\r\ncontent-length: ${body.length}\r\n\r\n`)
  socket.write(body.subarray(0, body.length - withheld))
  onTestFinished(() => socket.destroy())
  return socket.resume()
}
