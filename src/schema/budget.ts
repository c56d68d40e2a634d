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
  /** A missing member that the user's own function may fill in, or may leave to become an issue. */
  Undecided = 20,
  /** Each level by which a value lies unusually deep. A schema copies an issue's path at every level. */
  ExtraLevel = 16,
  /** This allows as many values as a form may have fields. */
  JsonValue = 40,
  /** An object that the JSON Schema does not describe, which may lack twenty members for all that we can tell. */
  Undescribed = 400,
}

/** Bounds the data that a schema is given, beyond what the limit on a form's fields bounds already. */
export class Budget {
  /** Raising `containers` raises the other bounds by this factor. */
  readonly scale: number
  /** How many places of the data the form had nothing for, whether or not they were filled. */
  unsent = 0
  #containers: number
  readonly #mostContainers: number
  #units = 0

  constructor(containers: number, mostContainers: number) {
    this.#containers = containers
    this.#mostContainers = mostContainers
    this.scale = Math.max(1, mostContainers / SCHEMA_CONTAINERS)
  }

  /** Roughly how many values there are beside the form's fields. */
  get size(): number {
    return this.#containers + this.unsent + this.#units / Weight.JsonValue
  }

  addContainer(): void {
    if (++this.#containers > this.#mostContainers) throw tooManyContainers(this.#mostContainers)
  }

  spend(units: number): void {
    this.#units += units
    if (this.#units <= DEFAULT_UNITS * this.scale) return
    const reason = 'The form makes too many values for its schema to check'
    throw new FormError('ERR_FORM_TOO_MANY_FIELDS', reason, { option: 'containers' })
  }
}
