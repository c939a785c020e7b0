/** Turns a `find` that destroys what it finds into one that only prints it. */
import { asTyped, isGlob, isUnknown } from "../../text/marks.js"
import type { Call } from "../Fact.js"
import type { Harm, Target } from "./Target.js"
import { unknownTarget } from "./Target.js"

const bare = /^([()!]|-(not|a|and|o|or|true|false|prune|depth|xdev|mount|empty))$/

const valued =
  /^-(i?name|i?path|i?wholename|i?regex|regextype|type|m(in|ax)depth|[acm](time|min)|newer(mt)?|size|perm|user|group)$/

/** How the names reach the program that destroys them: `-delete`, `-exec`, or a pipe to `xargs`. */
export type Route = "delete" | "exec" | "pipe"

/** The tests alone, with `-print0` in place of the action. Anything else might have an effect, so there is none then. */
const printing = (args: ReadonlyArray<string>, route: Route): Array<string> | undefined => {
  const words: Array<string> = []
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? ""
    if (bare.test(arg)) words.push(arg)
    else if (valued.test(arg) && at + 1 < args.length) words.push(arg, asTyped(args[++at] ?? ""))
    else if (/^-print0?$/.test(arg)) words.push(route === "pipe" ? "-print0" : "-true")
    else if (arg === "-delete" && route === "delete") words.push("-print0")
    else if (/^-exec(dir)?$/.test(arg) && route === "exec" && !words.includes("-print0")) {
      while (at < args.length && args[at] !== ";" && args[at] !== "+") at++
      words.push("-print0")
    } else return undefined
  }
  if (words.includes("-print0")) return route === "delete" ? ["-depth", ...words] : words
  return words.length === 0 ? ["-print0"] : ["(", ...words, ")", "-print0"]
}

export const searchTarget = (find: Call, directory: string, route: Route, harm: Harm, splits: boolean): Target => {
  const { args } = find
  const first = args.findIndex((arg) => /^(-.|[(!]$)/.test(arg))
  const roots = first < 0 ? args : args.slice(0, first)
  const expression = printing(args.slice(roots.length), route)
  return expression === undefined || isGlob(directory) || [directory, ...args].some(isUnknown)
    ? unknownTarget
    : { kind: "search", directory, roots: roots.length === 0 ? ["."] : roots, expression, harm, splits }
}
