/** The `hooks:` block of a config, in Hermes Agent's format. */
import { placeOf } from "../config/ConfigLayer.js"
import type { Value } from "../config/files/ConfigNode.js"
import { isValueMap } from "../config/files/ConfigNode.js"
import type { Problem } from "../config/files/Problem.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import { harmlessHostVariable, isOn, variableText } from "../config/secrets/variables.js"
import { readWords } from "../text/shellWords.js"

export type HookEvent = "pre_tool_call" | "post_tool_call"

export interface Hook {
  readonly event: HookEvent
  readonly command: string
  readonly matcher: string
  readonly timeoutSeconds: number
  /** Whether its own failure blocks the call. */
  readonly failsClosed: boolean
  readonly isManaged: boolean
}

const usualSeconds = 60
const mostSeconds = 300

const toHook = (event: HookEvent, entry: Value, isManaged: boolean): Hook | undefined => {
  if (!isValueMap(entry) || typeof entry.command !== "string" || entry.command.trim() === "") return undefined
  const seconds = Number(entry.timeout)
  return {
    event,
    command: entry.command.trim(),
    matcher: typeof entry.matcher === "string" ? entry.matcher.trim() : "",
    timeoutSeconds: seconds >= 1 ? Math.min(seconds, mostSeconds) : usualSeconds,
    failsClosed: String(entry.fail_closed ?? entry.failClosed) === "true",
    isManaged
  }
}

/**
 * Hermes Agent reads the same list, and the guard's entry there is for it alone: our own tools are judged already, with
 * their sandbox and their approver. A command that does anything else as well still runs.
 */
const isOnlyTheGuard = ({ command }: Hook): boolean =>
  command.includes(" guard hermes-agent || /bin/sh -c ") || /^\S*hermes( -p [\w-]+)? guard hermes-agent$/.test(command)

export const hooksOf = (
  { leaves }: Resolution,
  event: HookEvent
): { readonly hooks: ReadonlyArray<Hook>; readonly problems: ReadonlyArray<Problem> } => {
  const key = `hooks.${event}`
  // A forgotten dash makes a map, whose entries are leaves of their own.
  const found = leaves.get(key) ?? leaves.get(`${key}.command`)
  if (found === undefined) return { hooks: [], problems: [] }
  const entries: ReadonlyArray<Value> = Array.isArray(found.value) ? found.value : [null]
  const hooks = entries.flatMap((entry) => toHook(event, entry, found.winner.source === "managed") ?? [])
  const message = `${key} must be a list of entries such as \`- command: ~/check.sh\`. Anything else in it does not run.`
  const problems = hooks.length < entries.length ? [{ ...placeOf(found.winner), message }] : []
  return { hooks: hooks.filter((hook) => !isOnlyTheGuard(hook)), problems }
}

/** The whole name must match. A matcher that is no regular expression is a name. */
export const matches = ({ matcher }: Hook, tool: string): boolean => {
  try {
    return matcher === "" || new RegExp(`^(?:${matcher})$`).test(tool)
  } catch {
    return matcher === tool
  }
}

export const acceptsAll = (resolution: Resolution): boolean => {
  const { settings, variables } = resolution
  const byVariable = isOn(variables, "HERMES_ACCEPT_HOOKS")
  if (isPinned(resolution, "hooks_auto_accept")) return settings.hooks_auto_accept
  return byVariable || (settings.hooks_auto_accept && variables.get("HERMES_ACCEPT_HOOKS")?.source !== "managed")
}

/** No shell reads the command: quotes group words, and that is all. */
export const argvOf = ({ command }: Hook, home: string): Array<string> =>
  readWords(command)
    .flat()
    .map((word) => word.replace(/^~(?=\/|$)/, () => home))

/** No secret under any name, and nothing from a project's `.env`. */
export const hookEnvironment = ({ variables, redact }: Resolution, directory: string): Record<string, string> => ({
  ...Object.fromEntries(
    Array.from(variables).flatMap(([name, { secrecy, source }]) => {
      const text = variableText(variables, name) ?? ""
      const isPlain = harmlessHostVariable.test(name) || (secrecy === "plain" && redact(text) === text)
      return isPlain && source !== "project" ? [[name, text]] : []
    })
  ),
  HERMES_HOME: directory
})
