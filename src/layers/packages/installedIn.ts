/** Lists installed packages from their `package.json` files. It runs none of their code. */

import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs"
import type { Installed } from "../../domain/packages/advisories.js"
import { attempt } from "../os/attempt.js"

/** Most packages have no `node_modules`, and an exception for each would be most of the cost. */
const realPathOf = (path: string): string | undefined =>
  existsSync(path) ? attempt(() => realpathSync.native(path)) : undefined

/** Every `node_modules` that an import by this file would look in. */
export const moduleFoldersOf = (file: string): Array<string> => {
  const real = realPathOf(file)
  return real === undefined ? [] : [...real.matchAll(/\//g)].map(({ index }) => `${real.slice(0, index)}/node_modules`)
}

/** Those of the running program. */
export const ownModuleFolders = (): Array<string> => moduleFoldersOf(process.argv[1] ?? process.execPath)

const releaseAt = (path: string): string | undefined =>
  attempt(() => {
    const { name, version } = JSON.parse(readFileSync(`${path}/package.json`, "utf8").replace(/^\ufeff/, ""))
    return `${name}@${version}`
  })

/** The packages in these folders, and all that are nested in them. An alias counts under its real name. */
export const installedIn = (folders: ReadonlyArray<string>): Array<Installed> => {
  const found = new Map<string, string | undefined>()
  const seen = new Set<string>()
  const visit = (folder: string): void => {
    const real = realPathOf(folder)
    if (real === undefined || seen.has(real)) return
    seen.add(real)
    for (const name of attempt(() => readdirSync(real)) ?? []) {
      const entry = `${real}/${name}`
      if (name.startsWith("@") || name === "node_modules" || name === ".pnpm") visit(entry)
      else if (!name.startsWith(".")) {
        const path = realPathOf(entry) ?? entry
        found.set(path, releaseAt(path))
        visit(`${path}/node_modules`)
      }
    }
  }
  for (const folder of folders) visit(folder)
  return [...found].flatMap(([path, release]) => (release === undefined ? [] : [{ path, release }]))
}
