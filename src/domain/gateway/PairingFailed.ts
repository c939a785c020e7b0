import * as Data from "effect/Data"

export class PairingFailed extends Data.TaggedError("PairingFailed")<{
  readonly path: string
  /** The cause, then the fix. */
  readonly reason: string
}> {
  override get message(): string {
    return `Cannot use the pairing store ${this.path}: ${this.reason}`
  }
}
