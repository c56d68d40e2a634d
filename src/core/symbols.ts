/** The key of a property that a framework keeps under a symbol of its own. */
export function symbolNamed(object: object, name: string): symbol | undefined {
  return Object.getOwnPropertySymbols(object).find(({ description }) => description === name)
}
