// Makes `require` of an entry with a default export give that function, as it does for the package it replaces.
import { resolve } from 'node:path'

export const CALLABLE = '\0callable:'

export function callableEntries(format) {
  return {
    name: 'callable-entries',
    resolveId: (id) => (id.startsWith(CALLABLE) ? id : null),
    load(id) {
      if (!id.startsWith(CALLABLE)) return null
      const source = JSON.stringify(resolve(id.slice(CALLABLE.length)))
      const head = `import * as entry from ${source}\nconst callable = Object.assign(entry.default, entry)`
      if (format === 'cjs') return `${head}\nexport default callable`
      // When Node requires an ES module, it gives the export named 'module.exports'.
      return `${head}\nexport * from ${source}\nexport { callable as default, callable as 'module.exports' }`
    },
  }
}
