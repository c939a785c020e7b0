/** What git's `checkout`, `switch`, `restore`, `reset` and `clean` would destroy. Any flag that we do not know makes it unknown. */
import { asTyped, isGlob, isUnknown } from "../../text/marks.js"
import type { GitCall } from "../commands/gitCall.js"
import { gitCall } from "../commands/gitCall.js"
import { has, isOneOf, lastValue, names, valuesOf } from "../commands/options.js"
import type { Call } from "../Fact.js"
import type { Target } from "./Target.js"
import { unknownTarget } from "./Target.js"

const knownFlags: Readonly<Record<string, string>> = {
  checkout: "-f --force -q --quiet",
  switch: "-f --force --discard-changes -q --quiet",
  restore: "-s --source -S --staged -W --worktree -q --quiet",
  reset: "--hard -q --quiet",
  clean: "-f --force -d -x -X -e --exclude -q --quiet"
}

const hasOnly = ({ flags }: GitCall["flags"], list = ""): boolean => flags.every(([name]) => names(list).includes(name))

/** The shell expands a glob first, and a match may be a folder. */
const asPathspecs = (words: ReadonlyArray<string>): Array<string> =>
  words.flatMap((word) => (isGlob(word) ? [asTyped(word), `${asTyped(word).replace(/\/$/, "")}/*`] : word))

export const gitTarget = (call: Call, cwd: string): Target => {
  const { globals, verb, flags, operands, paths } = gitCall(call)
  const isPlain = hasOnly(globals, "-C -P --no-pager --no-optional-locks") && hasOnly(flags, knownFlags[verb])
  const directory = valuesOf(globals, "-C").reduce((from, to) => (to.startsWith("/") ? to : `${from}/${to}`), cwd)
  if (!Object.hasOwn(knownFlags, verb) || !isPlain || isGlob(directory) || [directory, ...call.args].some(isUnknown))
    return unknownTarget
  const all = asPathspecs([...operands, ...paths])
  if (verb === "clean") {
    const kept = flags.flags.filter(([name]) => !/^-(q|-quiet)$/.test(name))
    const given = kept.map(([name, value]) => (value === undefined ? name : `--exclude=${asTyped(value)}`))
    return { kind: "clean", directory, flags: given, pathspecs: all }
  }
  const discard = {
    kind: "discard",
    directory,
    mayStartWithSource: false,
    isForced: verb === "reset" || has(flags, "-f --force --discard-changes"),
    movesBranch: verb === "reset"
  } as const
  if (verb === "restore") {
    const source = lastValue(flags, "-s --source") ?? (has(flags, "-S --staged") ? "HEAD" : undefined)
    return { ...discard, source, pathspecs: all }
  }
  if (verb === "checkout" && paths.length > 0)
    return operands.length > 1 ? unknownTarget : { ...discard, source: operands[0], pathspecs: asPathspecs(paths) }
  if (verb === "checkout" && operands.length > 0)
    return { ...discard, source: undefined, mayStartWithSource: true, pathspecs: all }
  return all.length > 1 || paths.length > 0 ? unknownTarget : { ...discard, source: all[0] ?? "HEAD", pathspecs: [] }
}

const onlyReads =
  isOneOf(`status diff log show grep blame ls-files ls-tree ls-remote rev-parse rev-list describe cat-file push shortlog
  merge-base show-ref for-each-ref check-ignore diff-tree diff-files diff-index whatchanged version`)

/** Whether a call of git leaves the index, HEAD and the files as a later `checkout` or `clean` would find them now. */
export const leavesTreeAlone = (call: Call): boolean => {
  const { verb, flags, operands } = gitCall(call)
  return (
    onlyReads(verb) ||
    (verb === "config" && operands.length <= 1 && hasOnly(flags, "--get --get-all -l --list --global --local")) ||
    (/^(branch|remote|tag)$/.test(verb) && operands.length === 0) ||
    (verb === "stash" && /^(list|show|)$/.test(operands[0] ?? ""))
  )
}

/** A fetch changes only what other names than HEAD mean. */
export const isUnmovedByFetch = (call: Call, target: Target): boolean => {
  const { verb, flags } = gitCall(call)
  const namesCommit = target.kind === "discard" && (target.mayStartWithSource || (target.source ?? "HEAD") !== "HEAD")
  return verb === "fetch" && !has(flags, "-u --update-head-ok") && !namesCommit
}

/** Whether it puts work into the tree that then exists nowhere else. */
export const popsStash = (call: Call): boolean => {
  const { verb, operands } = gitCall(call)
  return verb === "stash" && /^(pop|branch)$/.test(operands[0] ?? "")
}
