/** The command lines that an agent's settings hold. */

import { quotePosix, readWords } from "../text/shellWords.js"
import type { Agent } from "./Agent.js"
import { agents } from "./Agent.js"
import { entryVariables, loaderVariables, locatingVariables, nodeVariables } from "./hookEnvironment.js"
import { guardedAgents } from "./kinds.js"
import { waitSeconds } from "./ToolCall.js"

/** How to start this `hermes` again, whatever the agent's PATH and environment. */
export interface Launcher {
  readonly node: string
  readonly script: string
  /** Where to look once one of those has gone, as after an upgrade. These are globs. */
  readonly otherNodes: ReadonlyArray<string>
  readonly otherScripts: ReadonlyArray<string>
  /** The path of `timeout`, where the machine has one. */
  readonly timeoutProgram: string | undefined
  readonly variables: Readonly<Record<string, string>>
  /** Absent means the active one of whoever runs it. */
  readonly profile: string | undefined
}

/** A missing program ends with 127 and a crash with 1, which agents take for a yes. This also marks the hook as ours. */
export const orBlock: string = ` || /bin/sh -c 'echo "hermes guard gave no verdict, so this call is blocked." >&2; exit 2'`

const quoted = (agent: Agent, word: string): string =>
  guardedAgents[agent].expandsVariables ? quotePosix(word).replaceAll("$", () => "$''") : quotePosix(word)

/** The same path in another version's folder, as nvm, fnm, asdf, mise and Homebrew name them. Anyone can add one to /tmp. */
export const inAnyVersion = (path: string): Array<string> => {
  const glob = path.replace(/\d+\.\d+\.\d+(_\d+)?/g, "*")
  return glob === path || /^(\/private)?(\/var)?\/tmp\/[^/]*\*/.test(glob) ? [] : [glob]
}

/** Runs `$3 $4 …`, or else the first Node of the list `$1` that is new enough, with the first script of the list `$2`. */
const findAndRun = [
  `if [ -x "$3" ] && [ -f "$4" ]; then shift 2; exec "$@"; fi`,
  "IFS=:",
  "for node in $1; do for script in $2",
  `do [ -f "$script" ] && "$node" -e "[].toSorted()" 2>/dev/null && shift 4 && exec "$node" "$script" "$@"`,
  "done; done; exit 127"
].join("; ")

const asList = (paths: ReadonlyArray<string>): string =>
  [...new Set(paths)].filter((path) => !path.includes(":")).join(":")

/** To be followed by Node, the script and its arguments. */
const finder = ({ node, script, otherNodes, otherScripts }: Launcher): Array<string> => [
  ...["/bin/sh", "-c", findAndRun, "hermes"],
  ...[asList([node, ...otherNodes]), asList([script, ...otherScripts])]
]

/** Whatever chooses the policy's files is set or unset, and never inherited. */
const withEnvironment = ({ variables }: Launcher, alsoUnset: ReadonlyArray<string>): Array<string> => [
  "/usr/bin/env",
  ...[...nodeVariables, ...loaderVariables, ...locatingVariables, ...alsoUnset]
    .filter((name) => !(name in variables))
    .flatMap((name) => ["-u", name]),
  ...Object.entries(variables).map(([name, value]) => `${name}=${value}`)
]

const profileFlag = ({ profile }: Launcher): Array<string> => (profile === undefined ? [] : ["-p", profile])

/** It reads the same in sh, zsh and fish, since Codex uses the login shell. */
export const hookCommand = (agent: Agent, launcher: Launcher, sandboxed: ReadonlyArray<string>): string =>
  [
    // That one would double the hook's time.
    ...withEnvironment(launcher, ["NODE_EXTRA_CA_CERTS"]),
    ...(launcher.timeoutProgram === undefined ? [] : [launcher.timeoutProgram, "-s", "KILL", `${waitSeconds.program}`]),
    ...finder(launcher),
    ...[launcher.node, launcher.script, ...profileFlag(launcher), "guard", agent],
    ...sandboxed.flatMap((project) => ["--sandbox", project])
  ]
    .map((word) => quoted(agent, word))
    .join(" ") + orBlock

export const isInstalledHook = (command: string): boolean => command.endsWith(orBlock)

/** Those of the variables that choose the policy's files which this command takes from the agent. */
export const inheritedBy = (command: string): Array<string> => {
  const words = readWords(command).flat()
  return locatingVariables.filter(
    (name) => !words.some((word, at) => word.startsWith(`${name}=`) || (word === name && words[at - 1] === "-u"))
  )
}

/** One that a person wrote counts too. */
export const runsGuard = (agent: Agent, command: string): boolean =>
  command.includes("hermes") && command.includes(` guard ${agent}`)

export const sandboxedBy = (command: string): Array<string> => {
  const words = readWords(command).flat()
  return words.filter((_, at) => words[at - 1] === "--sandbox")
}

export interface Server {
  readonly command: string
  readonly args: ReadonlyArray<string>
  readonly env: Readonly<Record<string, string>>
}

/** A shell reads the first part, since an argument that Gemini CLI passes as it is could not hold a `$`. */
export const serverFor = (agent: Agent, launcher: Launcher, project: string, backend: string | undefined): Server => {
  const env = { ...launcher.variables, [entryVariables]: Object.keys(launcher.variables).join(",") }
  const start = [...withEnvironment({ ...launcher, variables: env }, ["DOCKER_HOST"]), ...finder(launcher)]
  return {
    command: "/bin/sh",
    args: [
      ...["-c", `exec ${start.map((word) => quoted(agent, word)).join(" ")} "$@"`, "hermes"],
      ...[launcher.node, launcher.script, ...profileFlag(launcher), "mcp", "serve", "--project", project],
      ...(backend === undefined ? [] : ["--backend", backend])
    ],
    env
  }
}

export const isInstalledServer = (value: unknown): boolean => {
  const { command, args } = (value ?? {}) as Partial<Record<keyof Server, unknown>>
  return String(command).startsWith("/") && Array.isArray(args) && args.join("\0").includes("\0mcp\0serve\0--project\0")
}

/** A `$` may have been quoted either way. */
export const withoutProject = (command: string, project: string): string =>
  agents.reduce((rest, agent) => rest.replace(` --sandbox ${quoted(agent, project)} `, " "), command)
