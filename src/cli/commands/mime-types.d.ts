declare module 'mime-types' {
  export function lookup(extension: string): string | false
}
