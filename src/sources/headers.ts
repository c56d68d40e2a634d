/** Headers as Node or fetch has them. Names may be in any letter case. */
export type HeadersLike =
  { get(name: string): string | null } | Readonly<Record<string, string | readonly string[] | number | undefined>>

/** `name` is in lower case. */
export function header(headers: HeadersLike, name: string): string | undefined {
  if (typeof headers.get === 'function') return headers.get(name) ?? undefined
  const record = headers as Record<string, unknown>
  let value = record[name]
  if (value === undefined) {
    for (const key in record) if (key.length === name.length && key.toLowerCase() === name) value = record[key]
  }
  return value === undefined ? undefined : String(value)
}
