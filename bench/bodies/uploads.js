// Whole uploads. Each has the same 15 text fields, and files that start as real ones do.
import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'

export const TEXT_KEYS =
  'title summary category city street postcode country phone contact tags condition colour brand'.split(' ')
export const NUMBER_KEYS = ['price', 'year']

function upload(count, size, extension) {
  return (random) => {
    const start = count && readFileSync(new URL(`../../fixtures/files/sample.${extension}`, import.meta.url))
    return [
      ...TEXT_KEYS.map((key) => [key, random.words(random.between(1, 6))]),
      ...NUMBER_KEYS.map((key) => [key, String(random.between(100, 2000))]),
      ...random.list(count, (_, n) => ['media', Buffer.concat([start, randomBytes(size)], size), `${n}.${extension}`]),
    ]
  }
}

export const UPLOAD_SHAPES = {
  'text only': upload(0),
  'a 30 KB file': upload(1, 30_000, 'png'),
  '150 of 4 KB': upload(150, 4000, 'png'),
  '12 of 400 KB': upload(12, 400_000, 'jpg'),
  'one of 24 MB': upload(1, 24_000_000, 'mp4'),
}
