import { hasProperty } from "effect/Predicate"
import type { ToolCall } from "./Message.js"

const keys: ReadonlyArray<string> = ["command", "pattern", "path", "query", "urls", "url", "name", "action", "code"]

/** The argument that says best what a call is about. It is not redacted. */
export const subjectOf = ({ input }: ToolCall): string => {
  const key = keys.find((each) => hasProperty(input, each))
  return key === undefined ? "" : String((input as Readonly<Record<string, unknown>>)[key])
}
