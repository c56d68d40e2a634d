// Runtimes differ in the codings that they have, and in whether their decoders notice a missing end.
const TEXT = `a=1&v=${'x'.repeat(3000)}&total=1000`

/** That text as node:zlib compresses it, since few runtimes can write every coding. The last has a checksum. */
const BODIES = [
  ['gzip', 'H4sIAAAAAAAAA0u0NVQrs60YBaNgFIyCUTAKRsEoGAWjYBQMeqBWkl+SmGNraGBgAAByS15AyQsAAA=='],
  ['deflate', 'eJxLtDVUK7OtGAWjYBSMglEwCkbBKBgFo2AUDHqgVpJfkphja2hgYAAAdSiDfA=='],
  ['br', 'G8gL4I3UYK01K3WPSZjdisFLRRa5rRCyxw0AjK4aAFkG'],
  ['zstd', 'KLUv/WDJCs0AAJBhPTEmdj14JnRvdGFsPTEwMDABALTzgRE='],
  ['zstd', 'KLUv/WTJCs0AAJBhPTEmdj14JnRvdGFsPTEwMDABALTzgRE1Wg5M'],
]

export function checksOfCodings({ collect }) {
  return BODIES.flatMap(([coding, base64]) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))
    const headers = { 'content-type': 'application/x-www-form-urlencoded', 'content-encoding': coding }
    const read = (length) =>
      collect([bytes.slice(0, length)], { headers }).then(String, (error) => error.status ?? String(error))

    async function misread() {
      const outcome = await read(bytes.length)
      return outcome === TEXT || outcome === 415 ? [] : [outcome]
    }
    async function acceptedLengths() {
      const lengths = []
      for (let length = 1; length < bytes.length; length++) {
        if (![400, 415].includes(await read(length))) lengths.push(length)
      }
      return lengths
    }
    return [
      [`whole ${coding} is read right, or is not supported`, [], misread],
      [`${coding} without its last bytes is refused`, [], acceptedLengths],
    ]
  })
}
