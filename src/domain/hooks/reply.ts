/** What a hook's exit status and output mean. */
import * as Predicate from "effect/Predicate"

export type HookEnding =
  | { readonly status: number; readonly stdout: string; readonly stderr: string }
  /** Completes "The hook …". */
  | { readonly failure: string }

/** A person must approve the call. */
export interface HookQuestion {
  readonly message: string | undefined
  /** What an answer of `session` or `always` covers. */
  readonly ruleKey: string | undefined
}

export interface HookReply {
  readonly question?: HookQuestion
  readonly block?: string
  /** Arguments that replace the model's of the same name. */
  readonly changes?: Readonly<Record<string, unknown>>
  readonly failure?: string
}

const blockingStatus = 2

const objectIn = (text: string): Readonly<Record<string, unknown>> | undefined => {
  try {
    const value: unknown = JSON.parse(text.trim() || "{}")
    return Predicate.isRecord(value) ? value : undefined
  } catch {
    return undefined
  }
}

const firstText = (...values: ReadonlyArray<unknown>): string | undefined =>
  values
    .filter(Predicate.isString)
    .map((text) => text.trim())
    .find(Boolean)

/** Hermes Agent's `action` and Claude Code's `decision` differ on `approve`: the first asks a person, and the second allows. */
const meaningOf = (word: unknown, isAction: boolean): string => {
  const text = String(word).trim().toLowerCase()
  if (text === "approve") return isAction ? "ask" : "allow"
  return text === "deny" ? "block" : text
}

const meanings: ReadonlyArray<string> = ["block", "ask", "modify", "allow"]

/** `action`, `message`, `rule_key` and `args` are Hermes Agent's words. The others are Claude Code's. */
export const readReply = (ending: HookEnding): HookReply => {
  if ("failure" in ending) return ending
  const said = objectIn(ending.stdout)
  const { action, decision, message, reason, rule_key, args, tool_input, hookSpecificOutput: inner } = said ?? {}
  const { permissionDecision, permissionDecisionReason, updatedInput } = Predicate.isRecord(inner)
    ? inner
    : ({} as never)
  const meant = [action, decision, permissionDecision].flatMap((word, at) => (word ? [meaningOf(word, at === 0)] : []))
  const words = firstText(message, reason, permissionDecisionReason)
  if (meant.includes("block") || ending.status === blockingStatus)
    return { block: firstText(words, ending.stderr) ?? "Blocked by shell hook." }
  const question = meant.includes("ask") && { question: { message: words, ruleKey: firstText(rule_key) } }
  if (ending.status !== 0) return { ...question, failure: `exited with status ${ending.status}` }
  if (said === undefined) return { failure: "printed something other than a JSON object" }
  if (meant.some((each) => !meanings.includes(each)))
    return { ...question, failure: "gave an action that is not block, approve, modify or allow" }
  const changes = meant.includes("modify") ? (args ?? tool_input) : updatedInput
  return { ...question, ...(Predicate.isRecord(changes) && { changes }) }
}
