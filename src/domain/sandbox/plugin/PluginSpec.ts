import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { Value } from "../../config/files/ConfigNode.js"
import { enabledPlugins } from "../../config/plugins.js"
import { isPinned } from "../../config/resolve.js"
import type { Built, PolicyInput } from "../../terminal/PolicyInput.js"
import { problemWith } from "../../terminal/PolicyInput.js"
import { resolvePath } from "../../text/paths.js"
import type { BackendKind } from "../BackendKind.js"
import type { Lifecycle } from "../Lifecycle.js"
import { lifecycleOf } from "../Lifecycle.js"

export interface PluginEntry {
  /** As `plugins.enabled` has it. */
  readonly name: string
  /** Where its file or its folder may be, in order of preference. */
  readonly paths: ReadonlyArray<string>
  /** Whether it may also be a package that is installed beside ours. */
  readonly mayBePackage: boolean
  /** What lies below `plugins.entries.NAME.settings`, by dotted key. */
  readonly settings: Readonly<Record<string, Value>>
}

export interface PluginSpec extends Lifecycle {
  readonly backend: "plugin"
  /** The backend that one of the plugins must register. */
  readonly name: string
  readonly plugins: ReadonlyArray<PluginEntry>
  readonly resources: { readonly cpus: number; readonly memoryMb: number; readonly diskMb: number }
  /** The profile's own. A backend is given those that it names. */
  readonly variables: Redacted.Redacted<Readonly<Record<string, string>>>
}

export const entryFor = ({ resolution, profile, host }: PolicyInput, name: string): PluginEntry => {
  const { managed, leaves } = resolution
  // Whoever could swap the plugin under a pinned backend could run commands anywhere.
  const isManaged = isPinned(resolution, "plugins.enabled")
  const isPath = /^[./~]/.test(name)
  const base = isManaged
    ? { cwd: managed.directory, home: host.accountHome }
    : { cwd: profile.directory, home: host.home }
  const folders = isManaged ? [managed.directory] : [managed.directory, profile.directory]
  const prefix = `plugins.entries.${name}.settings.`
  return {
    name,
    paths: isPath ? [resolvePath(name, base)] : folders.map((folder) => `${folder}/plugins/${name}`),
    mayBePackage: /^(@[\w.-]+\/)?\w[\w.-]*$/.test(name),
    settings: Object.fromEntries(
      [...leaves].flatMap(([key, { value }]) =>
        key.startsWith(prefix) && value !== undefined ? [[key.slice(prefix.length), value]] : []
      )
    )
  }
}

const pluginSpec = (input: PolicyInput): Built<PluginSpec> => {
  const { resolution } = input
  const { settings, variables } = resolution
  const name = settings["terminal.backend"]
  if (isPinned(resolution, "terminal.backend") && !isPinned(resolution, "plugins.enabled")) {
    const message = "a pinned backend must be built in, or come from a pinned plugin. Pin plugins.enabled too."
    return problemWith(input, "terminal.backend", message)
  }
  return Either.right({
    backend: "plugin",
    name,
    plugins: enabledPlugins(settings).map((plugin) => entryFor(input, plugin)),
    resources: {
      cpus: settings["terminal.container_cpu"],
      memoryMb: settings["terminal.container_memory"],
      diskMb: settings["terminal.container_disk"]
    },
    variables: Redacted.make(
      Object.fromEntries([...variables].map(([key, { value }]) => [key, Redacted.value(value)]))
    ),
    ...lifecycleOf(input)
  })
}

export const plugin: BackendKind<PluginSpec> = {
  spec: pluginSpec,
  describe: () => "a sandbox that a plugin provides",
  runsOn: "own files",
  contains: () => false,
  networkKey: undefined,
  headline: [],
  openKeys: []
}
