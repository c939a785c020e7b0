import { readFileSync, statSync } from "node:fs"
import { pathToFileURL } from "node:url"
import * as Effect from "effect/Effect"
import type { PluginEntry, PluginSpec } from "../../../domain/sandbox/plugin/PluginSpec.js"
import { importModule } from "../../os/importModule.js"
import { codeOf, messageOf } from "../../os/systemError.js"
import type { PluginBackend, PluginHost } from "./contract.js"

export interface Loaded {
  readonly backends: ReadonlyArray<PluginBackend>
  /** Why it gave none, in words that follow its name. */
  readonly fault?: string
}

type Register = (host: PluginHost) => unknown

const isFile = (path: string): boolean => {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

const mainOf = (folder: string): Array<string> => {
  if (!isFile(`${folder}/package.json`)) return []
  const { main } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8").replace(/^\ufeff/, ""))
  return typeof main === "string" ? [`${folder}/${main}`] : []
}

const moduleAt = (path: string): string | undefined =>
  [
    path,
    ...mainOf(path),
    ...[path, `${path}/index`].flatMap((stem) => [".mjs", ".js", ".cjs"].map((end) => stem + end))
  ].find(isFile)

const isBackend = (value: Partial<PluginBackend> | undefined): boolean =>
  typeof value?.name === "string" && typeof value.open === "function"

/** It never rejects: Hermes Agent's Python plugins stand in the same list, and must not stop ours. */
export const loadPlugin = async ({ name, paths, mayBePackage }: PluginEntry): Promise<Loaded> => {
  const missing = { backends: [], fault: `is not in ${paths.join(" or ")}` }
  try {
    const file = paths.map(moduleAt).find((found) => found !== undefined)
    if (file === undefined && paths.some((path) => isFile(`${path}/__init__.py`)))
      return { backends: [], fault: "is written in Python, which is not supported" }
    if (file === undefined && !mayBePackage) return missing
    const loaded = (await importModule(file === undefined ? name : pathToFileURL(file).href)) as {
      readonly register?: Register
      readonly default?: { readonly register?: Register }
    }
    const register = loaded.register ?? loaded.default?.register
    if (typeof register !== "function") return { backends: [], fault: "exports no `register` function" }
    const backends: Array<PluginBackend> = []
    await register({ registerBackend: (backend) => void backends.push(backend) })
    return backends.every(isBackend)
      ? { backends }
      : { backends: [], fault: "registers a backend with no `name` or no `open`" }
  } catch (error) {
    const isMissing = codeOf(error) === "ERR_MODULE_NOT_FOUND" && messageOf(error).includes(`'${name}'`)
    return isMissing ? missing : { backends: [], fault: `failed to load (${messageOf(error).split("\n")[0]})` }
  }
}

export const missing = ({ plugins }: PluginSpec): Effect.Effect<Array<string>> =>
  Effect.forEach(plugins, (entry) =>
    Effect.promise(() => loadPlugin(entry).then(({ fault }) => (fault ? [`The plugin ${entry.name} ${fault}.`] : [])))
  ).pipe(Effect.map((faults) => faults.flat()))
