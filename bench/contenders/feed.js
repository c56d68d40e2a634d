import { once } from 'node:events'

export async function feed(stream, { chunks }, lastEvent = 'finish') {
  const done = once(stream, lastEvent)
  for (const chunk of chunks) if (!stream.write(chunk)) await once(stream, 'drain')
  stream.end()
  await done
}

export function request({ chunks, headers }) {
  let next = 0
  const pull = (controller) => (next < chunks.length ? controller.enqueue(chunks[next++]) : controller.close())
  return new Request('http://localhost/', {
    method: 'POST',
    headers,
    body: new ReadableStream({ pull }),
    duplex: 'half',
  })
}
