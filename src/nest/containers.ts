// The two kinds of branch in a Tree.
import { Branch, type Twig } from './branch.js'

/** A file, or the record of one that was stored. */
export interface Attachment {
  readonly size: number
}

/** A value, or a list that is finished already. */
export type Leaf = string | Attachment | Leaf[]
export type Child = Twig<Leaf>

/** What a key's brackets hold. */
export class Container extends Branch<Leaf> {
  /** The first key that led here. */
  readonly key: string
  /** Children of `[]`. They get their indices last, so that they never collide with written ones. */
  appended: Child[] | undefined

  constructor(createObject: () => object, key: string) {
    super(createObject)
    this.key = key
  }
}

/** The values of a key that came more than once, and its container if it has one too. */
export class Repeats extends Branch<Leaf> {
  container: Container | undefined

  override push(child: Child): void {
    super.push(child)
    if (child instanceof Container) this.container = child
  }
}

export function containerIn(child: Child | undefined): Container | undefined {
  if (child instanceof Container) return child
  return child instanceof Repeats ? child.container : undefined
}
