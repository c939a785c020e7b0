/** Finds the names that a shell's glob gives, and what each means to the kernel. */
import { mostEntries } from "../../domain/checkpoints/Survey.js"
import { anyDepth } from "../../domain/shell/targets/hiddenDirectory.js"
import { globMatcher } from "../../domain/text/glob.js"
import { asTyped, isGlob } from "../../domain/text/marks.js"
import { baseName, resolvePath } from "../../domain/text/paths.js"
import { entryAt, isRebuildableAt, namesIn, parentOf, Refusal, realPath, tooMany, walk } from "./disk.js"

const foldersFrom = async (path: string): Promise<Array<string>> => {
  const enters = (folder: string): boolean =>
    folder === path || (baseName(folder) !== ".git" && !isRebuildableAt(folder))
  const top = entryAt(`${path}/.`)
  const entries = await walk({ ...top, path }, (folder) => enters(folder.path), 4 * mostEntries)
  return entries.flatMap((entry) => (entry.kind === "directory" ? entry.path : []))
}

/** A pattern that matches nothing stays as it was typed, as in the shell. */
export const expand = async (pattern: string): Promise<Array<string>> => {
  if (!isGlob(pattern)) return [pattern]
  const parts = pattern.split("/").slice(1)
  let paths = [""]
  for (const [at, part] of parts.entries()) {
    const next: Array<Array<string>> = []
    const matches = globMatcher(part)
    for (const path of paths) {
      if (!isGlob(part)) next.push([`${path}/${part}`])
      else if (part === anyDepth && at < parts.length - 1) next.push(await foldersFrom(path))
      else {
        const names = namesIn(path || "/").filter(
          (name) => matches(name) && (part.startsWith(".") || !name.startsWith("."))
        )
        if (names.some((name) => name.startsWith("-")))
          throw new Refusal("A name that it matches could be taken for a flag.")
        next.push(names.map((name) => `${path}/${name}`))
      }
    }
    paths = next.flat()
    if (paths.length > mostEntries) throw tooMany()
  }
  return [...paths, asTyped(pattern)]
}

/**
 * The real path of what a command would act on, if its folder exists. A last link is followed by a write, and by any use
 * of a path that ends in a slash. Without `followsLinks`, one on the way may mean something else to the command.
 */
export const locate = (path: string, isWrite: boolean, followsLinks: boolean, root?: string): string | undefined => {
  const isThrough = isWrite || /\/\.{0,2}$/.test(path)
  const folder = isThrough ? undefined : realPath(parentOf(path))
  const real = isThrough ? realPath(path) : folder && `${folder === "/" ? "" : folder}/${baseName(path)}`
  if (!followsLinks) {
    const parts = path.split("/")
    const passed = parts.map((_, at) => parts.slice(0, at + 1).join("/")).slice(1, isThrough ? undefined : -1)
    const isBelow = (each: string): boolean => realPath(parentOf(each))?.startsWith(root ?? "/") === true
    if (passed.some((each) => entryAt(each).kind === "link" && isBelow(each))) throw new Refusal("")
  }
  // The line may yet make a folder that is missing, and `..` then leads to something that exists.
  if (real === undefined && path.includes("/../"))
    return locate(resolvePath(path, { cwd: "/", home: "/" }), isWrite, followsLinks, root)
  return real
}
