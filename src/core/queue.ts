interface Link<Item> {
  readonly item: Item
  next: Link<Item> | undefined
}

/** First in, first out. An array's `shift` takes time in proportion to its length. */
export class Queue<Item> {
  #first: Link<Item> | undefined
  #last: Link<Item> | undefined

  get isEmpty(): boolean {
    return this.#first === undefined
  }

  push(item: Item): void {
    const link = { item, next: undefined }
    if (this.#last === undefined) this.#first = link
    else this.#last.next = link
    this.#last = link
  }

  unshift(item: Item): void {
    this.#first = { item, next: this.#first }
    this.#last ??= this.#first
  }

  shift(): Item | undefined {
    const link = this.#first
    if (link === undefined) return undefined
    this.#first = link.next
    if (link.next === undefined) this.#last = undefined
    return link.item
  }

  clear(): void {
    this.#first = undefined
    this.#last = undefined
  }
}
