import type { ParsedScript } from "unbash"
import { parse } from "unbash"
import type { Texts } from "../../text/marks.js"
import { isUnknown, marks, mayBeCode, nothing, unmarked } from "../../text/marks.js"
import type { ShellLanguage } from "../commands/code/languages.js"
import type { Observer, ShellContext, Word } from "../Fact.js"
import { sequence, walkNode } from "./compound.js"
import { Files } from "./Files.js"
import { walkUncalled } from "./functions.js"
import { Blocked, maxBraceWords, maxDepth, TooComplex, workFor, wouldStallParser } from "./limits.js"
import { sessionShell } from "./lookup.js"
import { run } from "./run.js"
import type { Context, Walk } from "./Walk.js"
import { copyOf, sourceOf, toItsEnd } from "./Walk.js"

/** Syntax of bash's own in which a plain `sh` finds commands that bash does not. */
const readsOtherwise =
  /\$'[^']{0,256}\\'|(^|[\s;&|])\(\((?!\s{0,8}\w{1,64}\s{0,8}[-+*/<>=!])|\[\[ [^\]]{0,256}(\|\||&&) [^-[!"$]|&>>?\s?\S{1,256} +[\w/]/

const treeOf = (text: string): ParsedScript => {
  if (wouldStallParser(text)) throw new TooComplex()
  return parse(text)
}

const parsed = (script: ParsedScript, context: Context): Texts => {
  const { walk, source } = context
  const error = script.errors?.[0]
  if (error !== undefined && context.unparsed !== undefined) {
    const pos = Math.min(error.pos, Math.max(source.text.length - 1, 0))
    const hazard = /nesting/i.test(error.message) ? "too complex" : context.unparsed
    walk.observer.hazard(hazard, source.locate({ pos, end: Math.max(script.end, pos) }))
    if (hazard !== "unknown command") throw new Blocked()
  }
  // The parser reads a nested script once more at each level, and a broken one many times.
  walk.spend((script.end - script.pos) >> (error === undefined ? 7 : 0))
  return sequence(script.commands, context)
}

const script = (code: Word, context: Context, language: ShellLanguage = "shell"): Texts => {
  const { walk } = context
  const { text } = code
  walk.spend(1 + (text.length >> 3))
  walk.observer.text(text, code)
  if (mayBeCode(text) || (language === "posix shell" && readsOtherwise.test(text)))
    walk.observer.hazard("unknown command", code)
  if (mayBeCode(text) && text.trim().length === 1) return [marks.anyText]
  const unparsed =
    language === "keystrokes"
      ? undefined
      : language !== "other shell" && !isUnknown(text)
        ? "malformed"
        : "unknown command"
  const inner = copyOf(context)
  inner.source = sourceOf(text, code, walk.line)
  inner.unparsed = unparsed
  return parsed(treeOf(text), inner)
}

/** Tells the observer all that a command line would do. */
export const walkLine = (line: string, surroundings: ShellContext, observer: Observer): void => {
  let work = workFor(line)
  const checked = (context: Context): Context => {
    if (context.depth > maxDepth || --work < 0) throw new TooComplex()
    return context
  }
  const walk: Walk = {
    line,
    surroundings,
    observer,
    files: new Files(surroundings),
    definitions: { all: [], serials: new Map() },
    calls: 0,
    hasAliases: false,
    hasAttributes: false,
    listing: { isMade: false, isFiltered: false, hasUnknown: false, secrets: new Map() },
    braces: { left: maxBraceWords, allowed: new Map() },
    spend: (units) => {
      work -= units
      if (work < 0) throw new TooComplex()
    },
    spent: () => workFor(line) - work,
    node: (node, context) => walkNode(node, checked(context)),
    parsed: (tree, context) => parsed(tree, checked(context)),
    script: (code, context, language) => script(code, checked(context), language),
    run: (words, context, inShell) => run(words, checked(context), inShell)
  }
  const context: Context = {
    walk,
    source: { text: line, locate: ({ pos, end }) => ({ start: pos, end }) },
    unparsed: "malformed",
    shell: sessionShell(surroundings),
    stdin: surroundings.hasInput ? [marks.anyText] : surroundings.input ? [unmarked(surroundings.input)] : nothing,
    input: undefined,
    stage: undefined,
    frame: undefined,
    depth: 0,
    forks: 0,
    conditions: 0,
    elevated: false,
    remote: false,
    displaced: false,
    feeder: undefined,
    wrapper: undefined,
    isTaken: false
  }
  try {
    toItsEnd(context, () => parsed(treeOf(line), context))
    walkUncalled(walk.definitions.all)
  } catch (error) {
    if (error instanceof Blocked) return
    // The stack, a string or a list that grows too large is one more limit.
    if (!(error instanceof TooComplex || error instanceof RangeError)) throw error
    observer.hazard("too complex", { start: 0, end: line.length })
  }
}
