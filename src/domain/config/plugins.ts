import { builtInBackends } from "./backendNames.js"
import type { Leaf } from "./ConfigLayer.js"
import { placeOf } from "./ConfigLayer.js"
import type { Settings } from "./settings.js"

export const enabledPlugins = (settings: Settings): Array<string> =>
  [...new Set(settings["plugins.enabled"])].filter((name) => !settings["plugins.disabled"].includes(name))

export const notBuiltIn = (name: string): string =>
  `${name} must be one of ${builtInBackends.join(", ")}. For a plugin's backend, name the plugin in plugins.enabled first.`

export const namesPluginBackend = ({ key, value }: Pick<Leaf, "key" | "value">): boolean =>
  key === "terminal.backend" && typeof value === "string" && !builtInBackends.includes(value)

/** For a profile with no plugin, where such a name is an invalid value. */
export const withoutPluginBackend = (leaf: Leaf): Leaf => {
  if (!namesPluginBackend(leaf)) return leaf
  const message = notBuiltIn(leaf.file !== undefined && leaf.via !== undefined ? leaf.via : leaf.key)
  return { ...leaf, value: undefined, invalid: { ...placeOf(leaf), message } }
}
