import * as Data from "effect/Data"

/** A skill or a distribution could not be found, fetched or installed. Nothing was changed. */
export class PackageFailed extends Data.TaggedError("PackageFailed")<{
  readonly fault: "invalid" | "not found" | "conflict" | "refused" | "unreachable"
  readonly message: string
}> {}

export const packageFailed = (fault: PackageFailed["fault"], message: string): PackageFailed =>
  new PackageFailed({ fault, message })
