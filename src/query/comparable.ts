// Lets node:assert, which looks only at own properties, compare maps by their pairs.

class Contents {
  pairs: unknown[] | undefined
  readonly #source: Iterable<unknown>

  constructor(source: Iterable<unknown>) {
    this.#source = source
  }

  /** Makes `pairs` a getter, which goes on working if the object is frozen. */
  expose(): void {
    Reflect.defineProperty(this, 'pairs', { get: () => Array.from(this.#source) })
  }
}

const EXPOSING: ProxyHandler<Contents> = {
  ownKeys(contents: Contents): (string | symbol)[] {
    contents.expose()
    return Reflect.ownKeys(contents)
  },
}

/**
 * An object that gets a getter for the pairs when its keys are listed, which is how a comparison begins. Defining the
 * getter on each map at once would be plainer, but that takes far longer than making a proxy.
 */
export function comparable(source: Iterable<unknown>): object {
  return new Proxy(new Contents(source), EXPOSING)
}
