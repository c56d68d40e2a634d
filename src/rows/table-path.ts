/** Whether a key's path goes through the table's own, and on to an index. */
export function isInTable(path: readonly string[], table: readonly string[]): boolean {
  return path.length > table.length && table.every((segment, at) => segment === path[at])
}
