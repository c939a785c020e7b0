/** Which way imports may run between the folders of a tier. The linter has the rules between tiers. */
import { posix } from "node:path"

/** A folder imports only those to its left. In a tier that is not listed, folders may not import each other in a circle. */
export const folderOrder: Readonly<Record<string, ReadonlyArray<string>>> = {
  domain: `text host config terminal shell sandbox approvals files checkpoints web network audit policy
    browser media mcp hooks packages guard run agent skills gateway cron serve compat`.split(/\s+/),
  programs: `telemetry profile config checkpoints approvals network terminal files web media browser skills sandbox
    guard run policy tools hooks mcp cron agent scheduler serve gateway doctor`.split(/\s+/)
}

interface Import {
  readonly file: string
  readonly tier: string
  readonly from: string
  readonly to: string
}

/** A file that lies in the tier itself is a folder of its own. */
const placeOf = (file: string): { readonly tier: string; readonly folder: string } => {
  const [, tier = "", folder = ""] = file.replace(/\.c?[jt]s$/, "").split("/")
  return { tier, folder }
}

/** Type imports and `import()` count too. */
const importsOf = (file: string, text: string): Array<Import> => {
  const { tier, folder: from } = placeOf(file)
  return Array.from(text.matchAll(/(?:from |import\(\s*)"(\.[^"]+)"/g))
    .map(([, path = ""]) => placeOf(posix.join(posix.dirname(file), path)))
    .filter((target) => target.tier === tier && target.folder !== from)
    .map(({ folder: to }) => ({ file, tier, from, to }))
}

/** `sources` has the text of each file, by its path from the repository. */
export const importFaults = (sources: ReadonlyMap<string, string>): Array<string> => {
  const imports = Array.from(sources).flatMap(([file, text]) => importsOf(file, text))
  const reaches = (tier: string, start: string, goal: string): boolean => {
    const seen = new Set([start])
    for (const folder of seen)
      for (const each of imports) if (each.tier === tier && each.from === folder) seen.add(each.to)
    return seen.has(goal)
  }
  const unplaced = Array.from(sources.keys())
    .filter((file) => folderOrder[placeOf(file).tier]?.includes(placeOf(file).folder) === false)
    .map((file) => `${file} is in no folder of scripts/importOrder.ts. Move it, or give its folder a place there.`)
  const backwards = imports.flatMap(({ file, tier, from, to }) => {
    const order = folderOrder[tier]
    if (order === undefined)
      return reaches(tier, to, from) ? `${file} imports ${tier}/${to}, which leads back to it.` : []
    return order.indexOf(to) > order.indexOf(from) ? `${file} imports ${tier}/${to}, which comes after ${from}.` : []
  })
  return [...new Set([...unplaced, ...backwards])]
}
