/** How Hermes Agent's session database records commands. */
import * as Option from "effect/Option"
import { isRecord } from "effect/Predicate"

/** A tool result with one of these is taken for a refusal. A false match only loses one approval from the history. */
export const refusalMarkers: ReadonlyArray<string> = [
  "BLOCKED",
  "The user has NOT consented",
  "Asking the user for approval",
  "approval_required"
]

export interface TerminalCall {
  readonly id: unknown
  readonly command: string
}

const parseJson: (text: string) => Option.Option<unknown> = Option.liftThrowable(JSON.parse)

const decoded = (value: unknown): unknown =>
  typeof value === "string" ? Option.getOrUndefined(parseJson(value)) : value

/** The commands in one `tool_calls` cell. Models write these, so a malformed call is ordinary, and is left out. */
export const terminalCalls = (cell: unknown): Array<TerminalCall> => {
  const calls = decoded(cell)
  return (Array.isArray(calls) ? calls : []).flatMap((call: unknown) => {
    if (!isRecord(call) || !isRecord(call.function) || call.function.name !== "terminal") return []
    const input = decoded(call.function.arguments)
    const command = isRecord(input) ? input.command : undefined
    return typeof command === "string" && command.trim() !== "" ? [{ id: call.id, command }] : []
  })
}
