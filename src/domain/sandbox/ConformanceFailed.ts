import * as Data from "effect/Data"

/** A backend did something other than what every backend must. */
export class ConformanceFailed extends Data.TaggedError("ConformanceFailed")<{
  readonly what: string
  readonly expected: string
  readonly actual: string
}> {
  override get message(): string {
    return `${this.what}: expected ${this.expected}, got ${this.actual}.`
  }
}
