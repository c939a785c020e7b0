/** A profile's variables: managed `.env` > profile `.env` > shell > project `.env`. See `fetched.ts` for managers. */
import * as Redacted from "effect/Redacted"
import { booleanOf } from "../files/ConfigNode.js"
import type { Problem } from "../files/Problem.js"
import type { Dotenv } from "../files/parseDotenv.js"
import type { SourceFile } from "../files/SourceFile.js"
import { makeExpander, referencesIn } from "../references.js"
import type { Secrecy } from "./classify.js"
import { classify } from "./classify.js"

/** A secret manager, by its section of the settings. */
export type ManagerSource = "secrets.command" | "secrets.onepassword" | "secrets.bitwarden"

export interface Variable {
  readonly value: Redacted.Redacted<string>
  readonly secrecy: Secrecy
  readonly source: "project" | "shell" | "env" | "managed" | ManagerSource
  readonly file?: string
  readonly line?: number
  /** The weaker value that this one hides. */
  readonly hides?: Variable | undefined
}

export type Variables = ReadonlyMap<string, Variable>

/** All that a profile other than the launch profile gets from the host. */
export const harmlessHostVariable: RegExp =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_[A-Z]+|TERM|TZ|TMPDIR|HERMES_MANAGED_DIR|GATEWAY_MULTIPLEX_PROFILES)$/

/** These choose which files are read, so no file may set them. */
export const bootstrapVariables: ReadonlySet<string> = new Set(["HERMES_HOME", "HERMES_MANAGED_DIR"])

/** A project is someone else's code. Its `.env` may not set policy, redirect traffic or make programs load code. */
const barredInProjects: ReadonlyArray<RegExp> = [
  /^(TERMINAL|HERMES|GATEWAY|API_SERVER|DOCKER|SSH|SUDO|MODAL|DAYTONA|VERCEL)_/i,
  /ALLOW|PROXY|_(BASE_URL|API_BASE|API_URL|ENDPOINT|ENDPOINT_URL)$|^(BASE_URL|OLLAMA_HOST)$|CERT|CA_BUNDLE|SSL/i,
  /^(LD|DYLD|GIT|XDG|NPM_CONFIG|YARN|PIP|UV|CARGO|NODE(?!_ENV$))_|^(BASH|PYTHON|PERL|RUBY|LESS|MAKE|RUSTC|GOFLAGS)/i,
  /(PATH|HOME|OPTS?|OPTIONS|CONFIG|RC|PAGER|EDITOR|ASKPASS|_COMMAND)$|^(ENV|IFS|PS\d|SHELL|VISUAL|BROWSER|ZDOTDIR|CC|CXX|TMPDIR)$/i
]

export const steersPrograms = (name: string): boolean => barredInProjects.some((rule) => rule.test(name))

export const shellVariables = (environment: Readonly<Record<string, string>>, inherits: boolean): Variables =>
  new Map(
    Object.entries(environment)
      .filter(([name]) => inherits || harmlessHostVariable.test(name))
      .map(([name, value]) => [name, { value: Redacted.make(value), secrecy: classify(name, value), source: "shell" }])
  )

export const variableText = (variables: Variables, name: string): string | undefined => {
  const variable = variables.get(name)
  return variable === undefined ? undefined : Redacted.value(variable.value)
}

/** Whether a variable that is a switch is `1` or one of YAML's words for true. */
export const isOn = (variables: Variables, name: string): boolean => {
  const text = variableText(variables, name)?.trim() ?? ""
  return text === "1" || booleanOf(text) === true
}

/** One file's variables. A reference sees the file's earlier lines, then `outer`. */
export const fileVariables = (file: SourceFile<Dotenv>, source: Variable["source"], outer: Variables): Variables => {
  const own = new Map<string, Variable>()
  const expand = makeExpander()
  for (const { name, value, literal, line } of file.content.entries) {
    if (bootstrapVariables.has(name) || (source === "project" && steersPrograms(name))) continue
    const text = literal ? value : expand(value, (other) => variableText(own, other) ?? variableText(outer, other))
    const derived = referencesIn(literal ? "" : value).some(
      (other) => ((own.get(other) ?? outer.get(other))?.secrecy ?? "plain") !== "plain"
    )
    const secrecy = classify(name, text)
    own.set(name, {
      value: Redacted.make(text),
      secrecy: derived && secrecy === "plain" ? "secret" : secrecy,
      source,
      file: file.path,
      line
    })
  }
  return own
}

/** Weakest first. */
export const stackVariables = (...layers: ReadonlyArray<Variables>): Variables => {
  const stacked = new Map<string, Variable>()
  const put = (variable: Variable, name: string): void => {
    const hides = stacked.get(name)
    stacked.set(name, hides === variable.hides ? variable : { ...variable, hides })
  }
  for (const layer of layers) layer.forEach(put)
  return stacked
}

/** A variable and those that it hides, weakest first. */
export const historyOf = (variable: Variable | undefined): Array<Variable> =>
  variable === undefined ? [] : [...historyOf(variable.hides), variable]

/** The lines of a `.env` that have no effect. */
export const dotenvWarnings = (file: SourceFile<Dotenv>): Array<Problem> => [
  ...file.content.skipped
    .filter((skipped) => skipped !== file.problem)
    .map(({ line, message }) => ({ file: file.path, line, message: `${message} The line is skipped.` })),
  ...file.content.entries
    .filter(({ name }) => bootstrapVariables.has(name))
    .map(({ name, line }) => ({ file: file.path, line, message: `a .env file cannot set ${name}. Export it instead.` }))
]
