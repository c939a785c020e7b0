/** Works out what a line would destroy. Where that could be wrong, the target is unknown, and the command asks. */

import { isGlob, isUnknown, marks } from "../../text/marks.js"
import { searchOf } from "../commands/feeders.js"
import { has } from "../commands/options.js"
import type { Call, FileUse, ShellContext } from "../Fact.js"
import { isHarmlessDevice, relation } from "../places.js"
import type { Arrival } from "./arrivals.js"
import { arrivalsOf } from "./arrivals.js"
import { detoursOf } from "./failedCd.js"
import { gitTarget, isUnmovedByFetch, leavesTreeAlone, popsStash } from "./gitTarget.js"
import { fromAnyFolder, isAnchored } from "./hiddenDirectory.js"
import { searchTarget } from "./searchTarget.js"
import type { Harm, Target } from "./Target.js"
import { placesOf, unknownTarget } from "./Target.js"

/** What gave rise to a finding: a use of a file, a call of git, or something else. */
export type Cause = FileUse | Call | undefined

export interface Line {
  readonly command: string
  readonly around: ShellContext
  readonly calls: ReadonlyArray<Call>
  /** Every use that changes a file. */
  readonly changed: ReadonlyArray<FileUse>
}

/** Each target is compared with the rest of the line, so a longer one is left unknown. */
const mostSteps = 1000

/** After one of these, a path or a glob may mean something else. */
const changesMeanings = ({ program, args }: Call): boolean =>
  /^(shopt|setopt|mount|umount)$/.test(program) ||
  (/^(cd|set)$/.test(program) && args.some((arg) => /^-\w*P|^physical$/.test(arg)))

const movesGit = /\bGIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|CONFIG\w*|\w+_PATHSPECS)\b/

const isUse = (cause: Cause): cause is FileUse => cause !== undefined && "action" in cause

const harmOf = ({ action, call }: FileUse): Harm => {
  if (action === "delete" || action === "deleteTree") return action
  // These replace the name, and leave what a link leads to alone.
  return /^(mv|ln|sed|install)$/.test(call?.program ?? "") ? "delete" : "overwrite"
}

/** The `find` whose results are exactly the operands of this call. */
const searchFeeding = ({ calls }: Line, { given }: FileUse, { feeder, wrapper }: Call): Call | undefined => {
  const finds = feeder === "find" ? [wrapper] : calls.slice(0, wrapper && calls.indexOf(wrapper)).slice(-1)
  const [find] = finds.filter((each) => each?.program === "find" && wrapper?.program === feeder)
  const found = find === undefined ? [] : searchOf(find).found
  const isWhole = feeder === "find" || wrapper?.stdin.split(/[\n\0]/).join("") === found.join("")
  return isWhole && found.includes(given) ? find : undefined
}

/** An agent's shell has read start-up files, so a variable may have another value there than its hook sees. */
const restsOnAGuess = ({ command, around }: Line, pattern: string): boolean =>
  around.distrustsVariables === true &&
  Array.from(command.matchAll(/\$\{?(\w+)/g)).some(([, name = ""]) => {
    const value = around.variables.get(name)
    const isKnown = name === "HOME" || (name === "PWD" && value === around.cwd)
    return value !== undefined && !isKnown && pattern.includes(value)
  })

/** A script that the line has sourced may have given any variable another value. */
const followsUnseenScript = (line: Line, use: FileUse): boolean => {
  const text = line.command.slice(use.call?.start ?? use.start, use.call?.end ?? use.end)
  const scripts = mayPrecede(line, use.call).filter(({ program }) => program === "source" || program === ".")
  return Array.from(text.matchAll(/\$\{?(\w+)/g)).some(
    ([, name = ""]) =>
      !/^(HOME|PWD)$/.test(name) &&
      scripts.some(({ end }) => !new RegExp(`\\b(${name}=|for ${name} in)`).test(line.command.slice(end, use.start)))
  )
}

const useTarget = (line: Line, use: FileUse, cwd: string): Target => {
  const { call, given } = use
  const harm = harmOf(use)
  if (followsUnseenScript(line, use)) return unknownTarget
  if (call?.program === "find") return searchTarget(call, cwd, "delete", "delete", false)
  const find = call?.feeder === undefined ? undefined : searchFeeding(line, use, call)
  if (find !== undefined && call?.wrapper !== undefined) {
    const isPiped = call.feeder === "xargs"
    return searchTarget(find, cwd, isPiped ? "pipe" : "exec", harm, isPiped && !has(call.wrapper.options, "-0 --null"))
  }
  const pattern = given.startsWith("/") ? given : `${cwd}/${given}`
  const splits = isGlob(given) && (call?.feeder !== undefined || /[$`]/.test(line.command.slice(use.start, use.end)))
  // What `ls` and `find` print is written as a glob too, and holds hidden files.
  const isListing = splits && line.calls.some(({ program }) => program === "ls" || program === "find")
  const expandsItself = /^(rimraf|del-cli|remove-item)$/.test(call?.program ?? "") && /[*?[{]/.test(given)
  return given === "" ||
    restsOnAGuess(line, pattern) ||
    isUnknown(pattern) ||
    isListing ||
    expandsItself ||
    call?.feeder === "find"
    ? unknownTarget
    : { kind: "path", pattern, harm, splits }
}

/** The calls that may have run by the time that this one does. In a loop or beside a background job, any may have. */
const mayPrecede = ({ command, calls }: Line, call: Call | undefined): ReadonlyArray<Call> =>
  call === undefined ||
  /\b(for|while|until)\b.*\bdo\b/s.test(command.slice(0, call.start)) ||
  /(?<![&>|<])&(?![&>])/.test(command)
    ? calls
    : calls.slice(0, calls.indexOf(call))

const callTarget = (line: Line, call: Call, cwd: string, causes: ReadonlySet<Cause>): Target => {
  const { command, around } = line
  const target = call.program === "git" ? gitTarget(call, cwd) : unknownTarget
  const isDisturbed = mayPrecede(line, call).some(
    (each) => each.program === "git" && !causes.has(each) && !leavesTreeAlone(each) && !isUnmovedByFetch(each, target)
  )
  const isMoved =
    movesGit.test(command) ||
    [...around.variables.keys()].some((name) => movesGit.test(name) && !name.includes("CONFIG"))
  return isDisturbed || isMoved ? unknownTarget : target
}

const movedInto: Target = { kind: "unknown", why: "The same line moves or links something into it." }

/** The target, and an unknown one beside it if any of these arrives where it would destroy. */
const withArrivals = (target: Target, arrivals: ReadonlyArray<Arrival>): Array<Target> => {
  if (target.kind === "unknown") return [target]
  const { ifMissing } = target
  const places = target.kind === "discard" && target.pathspecs.length === 0 ? ["/"] : placesOf(target)
  const meets = ({ path }: Arrival): boolean =>
    isUnknown(path) || places.some((place) => place === "/" || mayOverlap(place, path))
  return arrivals.some(meets) ? [target, { ...movedInto, ...(ifMissing && { ifMissing }) }] : [target]
}

/** Where both are globs, they are taken to match from the first part that is one in both. */
const mayOverlap = (left: string, right: string): boolean => {
  const others = right.split("/")
  const at = left.split("/").findIndex((part, index) => isGlob(part) && isGlob(others[index] ?? ""))
  const [one = "", other = ""] = [left, right].map((path) => (at < 0 ? path : path.split("/", at).join("/") || "/"))
  return (relation(one, other) ?? relation(other, one)) !== undefined
}

export interface Targets {
  readonly targetsOf: (causes: ReadonlyArray<Cause>) => Array<Target>
  /** What the line deletes or overwrites with no finding. */
  readonly others: ReadonlyArray<Target>
}

/** `all` are the causes of every finding that destroys. */
export const readTargets = (line: Line, all: ReadonlyArray<Cause>): Targets => {
  const { command, calls, changed, around } = line
  if (calls.length + changed.length > mostSteps || calls.some(changesMeanings) || command.includes("GLOBIGNORE"))
    return { targetsOf: () => [unknownTarget], others: [] }
  const causes = new Set(all)

  const targetsOfOne = (cause: Cause): Array<Target> => {
    if (cause === undefined) return [unknownTarget]
    const call = isUse(cause) ? cause.call : cause
    if (call !== undefined && (call.elevated || call.remote || call.displaced)) return [unknownTarget]
    const from = (cwd: string): Target => {
      const target = isUse(cause) ? useTarget(line, cause, cwd) : callTarget(line, cause, cwd, causes)
      return around.hidesDirectory === true && !isAnchored(line, cause) ? fromAnyFolder(target, around.cwd) : target
    }
    const before = calls.filter((each, at) =>
      call === undefined ? each.start < cause.start : at < calls.indexOf(call)
    )
    const detours = detoursOf(line, before, cause)
    const elsewhere = /pwd/i.test(command) && isUse(cause) && cause.given.startsWith("/") ? [unknownTarget] : undefined
    const others = detours === undefined ? [] : (elsewhere ?? detours.directories.map(from))
    return [
      from(cause.cwd),
      ...others.map((target) => (detours?.entered ? { ...target, ifMissing: detours.entered } : target))
    ]
  }

  const arrivals = arrivalsOf(calls, changed)
  const meetsStash = calls.some((call) => call.program === "git" && popsStash(call))
  /** A link that is made afterwards changes nothing that was destroyed. Nor does a move, which counts all the same with `anyMove`. */
  const checkedTargetsOf = (cause: Cause, anyMove: boolean): Array<Target> => {
    const before = mayPrecede(line, isUse(cause) ? cause.call : cause)
    const counted = arrivals.filter(({ call, isLink }) => (anyMove && !isLink) || !call || before.includes(call))
    return targetsOfOne(cause).flatMap((target) =>
      withArrivals(meetsStash ? { ...target, meetsStash } : target, counted)
    )
  }

  const destroys = (use: FileUse): boolean =>
    !causes.has(use) &&
    !/^(move|permit)$/.test(use.action) &&
    use.call?.remote !== true &&
    !isHarmlessDevice(use.path) &&
    !use.path.includes(marks.ownTemp)
  // Any script can write anything. What the line itself deletes must be known.
  const others = changed
    .filter(destroys)
    .flatMap((use) =>
      use.action === "write" ? targetsOfOne(use).filter(({ kind }) => kind !== "unknown") : checkedTargetsOf(use, false)
    )

  return {
    targetsOf: (own) => {
      const targets = own.flatMap((cause) => checkedTargetsOf(cause, true))
      return [...new Map(targets.map((target) => [JSON.stringify(target), target])).values()]
    },
    others
  }
}
