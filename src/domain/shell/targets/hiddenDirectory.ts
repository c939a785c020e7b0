/** For an agent that does not say in which folder a command starts. A relative path then counts from every folder. */
import { marks } from "../../text/marks.js"
import type { Call, FileUse } from "../Fact.js"
import type { Target } from "./Target.js"
import { unknownTarget } from "./Target.js"

/** Whether the text itself says where: by an absolute path, or a first `cd` to one. */
export const isAnchored = ({ command }: { readonly command: string }, cause: FileUse | Call): boolean =>
  !/pwd/i.test(command) &&
  (/^\s*cd\s+["']?\/[^\s;&|]*\s*&&[^;\n]*$/.test(command) ||
    ("given" in cause ? cause.given.startsWith("/") : /^-C \//.test(cause.args.join(" "))))

export const anyDepth: string = marks.star + marks.star

export const fromAnyFolder = (target: Target, cwd: string): Target => {
  if (target.kind === "unknown") return target
  const place = target.kind === "path" ? target.pattern : target.directory
  const rest = place.slice(cwd.length)
  const below = target.kind === "path" ? [] : target.kind === "search" ? target.roots : target.pathspecs
  const leaves = [rest, ...below].some((path) => path.split("/").includes(".."))
  if (leaves || !`${place}/`.startsWith(`${cwd}/`)) return unknownTarget
  if (target.kind === "path") return { ...target, pattern: `${cwd}/${anyDepth}${rest}` }
  if (rest !== "" || below.some((path) => /^[/:]/.test(path))) return unknownTarget
  if (target.kind === "search") {
    const dependsOnRoot = target.expression.some((word) => /^-(m..depth|i?(path|wholename|regex))$/.test(word))
    const roots = below.map((root) => (root === "." ? root : `./${anyDepth}/${root}`))
    return dependsOnRoot ? unknownTarget : { ...target, roots }
  }
  const names = below.map((path) => path.replace(/^(\.\/)+|\/+$/g, "")).filter((path) => !/^\.?$/.test(path))
  const pathspecs = [...below, ...names.flatMap((name) => [`*/${name}`, `*/${name}/*`])]
  // In an untracked folder, `git clean` deletes files without `-d`.
  return target.kind === "clean" ? { ...target, pathspecs, flags: [...target.flags, "-d"] } : { ...target, pathspecs }
}
