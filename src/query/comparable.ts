// Lets node:assert, which looks only at own properties, compare maps by their pairs.

class Contents {
  pairs: unknown[] | undefined
  readonly #source: Iterable<unknown>

  constructor(source: Iterable<unknown>) {
    this.#source = source
  }

  refresh(): void {
    this.pairs = Array.from(this.#source)
  }
}

const REFRESHING: ProxyHandler<Contents> = {
  ownKeys(contents: Contents): (string | symbol)[] {
    contents.refresh()
    return Reflect.ownKeys(contents)
  },
}

/**
 * An object that reads the pairs whenever its keys are listed, which is how a comparison begins. A getter would be
 * plainer, but it has to be defined on each map, and that takes far longer than making a proxy.
 */
export function comparable(source: Iterable<unknown>): object {
  return new Proxy(new Contents(source), REFRESHING)
}
