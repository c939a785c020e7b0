/** Whether a call is an allowlist entry's command in another spelling, as `rm -fr ./build/` is `rm -rf build`. */
import type { Options } from "../shell/commands/options.js"
import { byName, parseOptions } from "../shell/commands/options.js"
import { syntaxOf } from "../shell/commands/syntax.js"
import type { Call } from "../shell/Fact.js"
import { globMatcher } from "../text/glob.js"
import { asGlob, asTyped, isGlob, isUnknown, unmarked } from "../text/marks.js"

/** Programs whose operands are paths, and whose flags mean the same in any order. Each flag with its other names. */
const synonyms = byName<Readonly<Record<string, string>>>({
  rm: { "-R": "-r", "--recursive": "-r", "--force": "-f", "--verbose": "-v", "--dir": "-d" },
  "rmdir unlink shred truncate": {},
  "chmod chown chgrp": { "--recursive": "-R", "--verbose": "-v" },
  "git-clean": { "--force": "-f" },
  "git-restore": {}
})

/** A flag that is given twice may do more, as in `git clean -ff`, so repeats stay. */
const flagsOf = ({ flags }: Options, names: Readonly<Record<string, string>>): string =>
  JSON.stringify(flags.map(([name, value]) => `${names[name] ?? name}=${value ?? ""}`).sort())

/** `..` stays, since it leads elsewhere after a link. */
const tidy = (path: string): string =>
  (path.startsWith("/") ? "/" : "") +
  path
    .split("/")
    .filter((part) => part !== "" && part !== ".")
    .join("/")

const coversPath = (written: string, given: string, cwd: string, home: string): boolean => {
  if (given === "" || isUnknown(given) || given.split("/").includes("..")) return false
  const entry = written.replace(/^(~|\$HOME)(?=\/|$)/, () => home)
  const path = tidy(asTyped(given))
  const spellings = path.startsWith(`${cwd}/`) ? [path, path.slice(cwd.length + 1)] : [path]
  const pattern = asGlob(unmarked(entry))
  return spellings.some(isGlob(pattern) ? globMatcher(pattern) : (each) => each === tidy(entry))
}

/** `words` are the entry's. One with quotes is left to the exact comparison. */
export const isSameCommand = (words: ReadonlyArray<string>, call: Call, home: string): boolean => {
  const [name, ...args] = words
  if (name !== call.name || args.some((word) => /['"\\;&|<>]/.test(word))) return false
  const names = synonyms(name === "git" ? `git-${args[0]}` : name)
  if (names === undefined) return false
  const entry = parseOptions(args, syntaxOf(name, args))
  const { operands } = call.options
  return (
    flagsOf(entry, names) === flagsOf(call.options, names) &&
    entry.operands.length === operands.length &&
    entry.operands.every((operand, at) => coversPath(operand, operands[at] ?? "", call.cwd, home))
  )
}
