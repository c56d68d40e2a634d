import { FormError } from '../core/errors.js'
import { tooManyContainers } from '../nest/guards.js'
import { SCHEMA_CONTAINERS } from '../nest/options.js'

const DEFAULT_UNITS = 4_000_000

/** The ways in which data can outgrow its form's fields, weighed by the memory that a schema may need for them. */
export const enum Weight {
  /** A slot that V8 leaves empty when a schema copies an object with a key such as `1000`. */
  EmptySlot = 1,
  /** A `false`, list or object that stands for an input which was not sent. */
  Unsent = 4,
  /** Each level by which a value lies unusually deep. A schema copies an issue's path at every level. */
  ExtraLevel = 16,
  /** This allows as many values as a form may have fields. */
  JsonValue = 40,
}

/** Bounds the data that a schema is given, beyond what the limit on a form's fields bounds already. */
export class Budget {
  #containers: number
  readonly #mostContainers: number
  readonly #mostUnits: number
  #units = 0

  /** Raising `mostContainers` raises the rest in proportion. */
  constructor(containers: number, mostContainers: number) {
    this.#containers = containers
    this.#mostContainers = mostContainers
    this.#mostUnits = DEFAULT_UNITS * Math.max(1, mostContainers / SCHEMA_CONTAINERS)
  }

  /** Roughly how many values there are beside the form's fields. */
  get size(): number {
    return this.#containers + this.#units / Weight.JsonValue
  }

  addContainer(): void {
    if (++this.#containers > this.#mostContainers) throw tooManyContainers(this.#mostContainers)
  }

  spend(units: number): void {
    this.#units += units
    if (this.#units <= this.#mostUnits) return
    const reason = 'The form makes too many values for its schema to check'
    throw new FormError('ERR_FORM_TOO_MANY_FIELDS', reason, { option: 'containers' })
  }
}
