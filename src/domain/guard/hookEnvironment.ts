/**
 * An agent's environment is partly a project's: Gemini CLI copies in the project's `.env`, and Claude Code the `env` of
 * its settings. So what the agent starts takes no policy from it.
 */

import { classify } from "../config/secrets/classify.js"
import { movingVariables } from "../host/agentSettingsPlaces.js"

type Environment = Readonly<Record<string, string | undefined>>

/** An installed entry sets or unsets these. */
export const locatingVariables: ReadonlyArray<string> = ["HOME", "HERMES_HOME", "HERMES_MANAGED_DIR"]

/** With one of these set, more is refused or asked, and never less. */
const tightening: ReadonlyArray<string> = ["HERMES_WRITE_SAFE_ROOT", "HERMES_SUPERVISED_CHILD", ...movingVariables]

const isKept = (name: string): boolean => locatingVariables.includes(name) || tightening.includes(name)

/** What the hook resolves its policy from. A secret stays known, under a name that no setting reads, so that it is masked. */
export const forHookPolicy = (environment: Environment): Environment =>
  Object.fromEntries(
    Object.entries(environment).flatMap(([name, value = ""], at) => {
      if (isKept(name)) return [[name, value]]
      return classify(name, value) === "plain" ? [] : [[`INHERITED_SECRET_${at}`, value]]
    })
  )

/** The MCP server's entry lists in this variable those that it sets itself. */
export const entryVariables = "HERMES_ENTRY_VARIABLES"

/** The server needs the rest of its environment, for its commands and its backend. */
export const forServerPolicy = (environment: Environment): Environment => {
  const own = environment[entryVariables]?.split(",")
  const counts = (name: string): boolean =>
    isKept(name) || own?.includes(name) === true || !/^(HERMES|TERMINAL|GATEWAY)_/.test(name)
  return own === undefined
    ? environment
    : Object.fromEntries(Object.entries(environment).filter(([name]) => counts(name)))
}

/** What the installing user's shell says of the sandbox, for the entry. That lies in a project, so it takes no secret. */
export const sandboxVariables = (environment: Readonly<Record<string, string>>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(environment).filter(
      ([name, value]) =>
        /^(DOCKER_HOST|TERMINAL_(?!ENV$|CWD$|DOCKER_ENV$)\w+)$/.test(name) &&
        value !== "" &&
        classify(name, value) === "plain"
    )
  )

/** These make a shell, the loader or Node run other code before ours, or skip ours. */
export const loaderVariables: ReadonlyArray<string> = [
  "BASH_ENV",
  "SHELLOPTS",
  "LD_PRELOAD",
  "LD_AUDIT",
  "LD_LIBRARY_PATH"
]

export const nodeVariables: ReadonlyArray<string> = ["NODE_OPTIONS", "NODE_COMPILE_CACHE", "OPENSSL_CONF"]
