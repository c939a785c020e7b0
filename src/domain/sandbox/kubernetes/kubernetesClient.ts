import * as Redacted from "effect/Redacted"
import { closureOf } from "../../config/closedKeys.js"
import { isFixed, isPinned } from "../../config/resolve.js"
import { harmlessHostVariable, variableText } from "../../config/secrets/variables.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"
import { hostPath, workingDirectory } from "../../terminal/PolicyInput.js"
import { resolvePath } from "../../text/paths.js"

/** How to find the cluster, and the login for it. */
export interface KubernetesClient {
  /** The kubeconfig files, strongest first. */
  readonly files: ReadonlyArray<string>
  /** Where nobody has named them, the service account of this process's pod stands in for files that do not exist. */
  readonly chosenBy: "name" | "default" | "pin"
  /** Absent means the files' current context. */
  readonly context: string | undefined
  /** What a credential plugin runs with. It does not shape the pod, and redacted it stays out of its key. */
  readonly pluginEnvironment: Redacted.Redacted<Readonly<Record<string, string>>>
}

const key = "terminal.kubernetes_kubeconfig"
const variable = "KUBECONFIG"

const fromSetting = (input: PolicyInput): Array<string> => {
  const path = input.resolution.settings[key]
  return path === undefined ? [] : [hostPath(input, key, path)]
}

/** The files that the setting or the variable names. A pinned variable beats a user's setting. */
const namedFiles = (input: PolicyInput): Array<string> => {
  const { resolution, host } = input
  const isManaged = resolution.variables.get(variable)?.source === "managed"
  if (resolution.settings[key] !== undefined && (!isManaged || isPinned(resolution, key))) return fromSetting(input)
  const base = isManaged
    ? { cwd: resolution.managed.directory, home: host.accountHome }
    : { cwd: workingDirectory(input), home: host.home }
  return (variableText(resolution.variables, variable) ?? "")
    .split(":")
    .filter((path) => path.trim() !== "")
    .map((path) => resolvePath(path.trim(), base))
}

/** `KUBECONFIG` counts only on this backend. On another, it is there for the commands' own `kubectl`. */
export const kubeconfigsOf = (input: PolicyInput): Array<string> =>
  input.resolution.settings["terminal.backend"] === "kubernetes" ? namedFiles(input) : fromSetting(input)

/** What a command on the host would get with no grant, less all that comes from a project. */
const pluginEnvironment = ({ resolution }: PolicyInput): Record<string, string> =>
  Object.fromEntries(
    Array.from(resolution.variables)
      .filter(
        ([, { secrecy, source }]) =>
          source !== "project" && (secrecy === "plain" || (secrecy === "secret" && source === "shell"))
      )
      .map(([name, { value }]) => [name, Redacted.value(value)] as const)
      .filter(([name, value]) => harmlessHostVariable.test(name) || !resolution.holdsProviderKey(value))
  )

export const kubernetesClient = (input: PolicyInput): KubernetesClient => {
  const { resolution, host } = input
  const named = namedFiles(input)
  // The user writes ~/.kube/config, and could name any cluster in it.
  const isClosed = closureOf(resolution.managed.closed, key) !== undefined && isFixed(resolution, variable)
  const chosenBy = named.length > 0 ? "name" : isClosed ? "pin" : "default"
  return {
    files: chosenBy === "default" ? [`${host.home}/.kube/config`] : named,
    chosenBy,
    context: resolution.settings["terminal.kubernetes_context"],
    pluginEnvironment: Redacted.make(pluginEnvironment(input))
  }
}
