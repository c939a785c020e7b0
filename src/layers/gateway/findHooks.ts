import * as fs from "node:fs"
import { toSourceFile, yamlFormat } from "../../domain/config/files/SourceFile.js"
import type { GatewayHook } from "../../domain/gateway/GatewayHook.js"
import { hookIn } from "../../domain/gateway/GatewayHook.js"
import { readFile } from "../os/readFile.js"

const namesIn = (folder: string): Array<string> => {
  try {
    return fs.existsSync(folder) ? fs.readdirSync(folder).sort() : []
  } catch {
    return []
  }
}

const foldersOf = (profile: string): Array<string> =>
  namesIn(`${profile}/hooks`).map((name) => `${profile}/hooks/${name}`)

/** It changes when a manifest or a handler does. Empty means that there are none. */
export const hooksSignature = (profile: string): string =>
  foldersOf(profile)
    .flatMap((folder) =>
      namesIn(folder)
        .filter((name) => /^(hook\.ya?ml|handler\.\w+)$/i.test(name))
        .map((name) => `${folder}/${name}`)
    )
    .map((path) => `${path} ${fs.statSync(path, { throwIfNoEntry: false })?.ctimeMs}`)
    .join("\n")

export const findHooks = (profile: string): { readonly hooks: Array<GatewayHook>; readonly faults: Array<string> } => {
  const found = foldersOf(profile).flatMap((folder) => {
    const files = namesIn(folder)
    const manifest = `${folder}/${files.find((name) => /^hook\.ya?ml$/i.test(name)) ?? "HOOK.yaml"}`
    return files.length === 0
      ? []
      : (hookIn(folder, files, toSourceFile(yamlFormat, manifest, readFile(manifest))) ?? [])
  })
  return {
    hooks: found.filter((each) => typeof each !== "string"),
    faults: found.filter((each) => typeof each === "string")
  }
}
