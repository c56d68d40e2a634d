import { FormError } from '../core/errors.js'
import { toSlot } from '../nest/branch.js'
import { tooManyContainers } from '../nest/guards.js'
import { SCHEMA_CONTAINERS } from '../nest/options.js'

const DEFAULT_UNITS = 4_000_000
/** Real forms seldom have more levels than this. */
export const USUAL_LEVELS = 4
/** V8 stores an object's indices in an array, unless one is further than this from the one before. */
const WIDEST_GAP = 1024

/** The ways in which data can outgrow its form's fields, weighed by the memory that a schema may need for them. */
export const enum Weight {
  /** A slot that V8 leaves empty when a schema copies an object with a key such as `1000`. */
  EmptySlot = 1,
  /** A `false`, list or object that stands for an input which was not sent. */
  Unsent = 4,
  /** A missing member to which the schema gives a default. */
  Default = 6,
  /** One property of one object, where several objects of a union fit and have to be merged. */
  Merge = 8,
  /** A missing member that may become an issue or not, as only the schema can tell. */
  Undecided = 20,
  /** Each level by which a value lies unusually deep. An issue with it has a longer path. */
  ExtraLevel = 5,
  /** This allows as many values as a form may have fields. */
  JsonValue = 40,
}

/** Bounds the data that a schema is given, beyond what the limit on a form's fields bounds already. */
export class Budget {
  /** Raising `containers` raises the other bounds by this factor. */
  readonly scale: number
  /** How many members the schema will look for in the objects and tuples, whether or not they were sent. */
  places = 0
  #containers: number
  readonly #mostContainers: number
  #units = 0

  constructor(containers: number, mostContainers: number) {
    this.#containers = containers
    this.#mostContainers = mostContainers
    this.scale = Math.max(1, mostContainers / SCHEMA_CONTAINERS)
  }

  /** Roughly how many values the schema will check, in a form of so many fields. */
  sizeWith(fields: number): number {
    return Math.max(fields, this.places) + this.#containers + this.#units / Weight.JsonValue
  }

  addContainer(): void {
    if (++this.#containers > this.#mostContainers) throw tooManyContainers(this.#mostContainers)
  }

  /** Charges for the slots that would lie between an object's indices, which come first among its keys. */
  chargeEmptySlots(object: object): void {
    if (Array.isArray(object)) return
    let lastIndex = 0
    for (const name in object) {
      const index = toSlot(name)
      if (typeof index !== 'number' || index - lastIndex > WIDEST_GAP) return
      this.spend(Weight.EmptySlot * (index - lastIndex))
      lastIndex = index
    }
  }

  spend(units: number): void {
    this.#units += units
    if (this.#units > DEFAULT_UNITS * this.scale) throw tooManyValues()
  }
}

export function tooManyValues(): FormError {
  const reason = 'The form makes too many values for its schema to check'
  return new FormError('ERR_FORM_TOO_MANY_FIELDS', reason, { option: 'containers' })
}
