/** Turns a word of the syntax tree into the arguments that it may become, as the shell does. */

import type { ParameterExpansionPart, ParsedScript, SyntaxNode, Word as WordNode, WordPart } from "unbash"
import { forEachChild, parse } from "unbash"
import type { Texts } from "../../text/marks.js"
import { anyOf, asGlob, asTyped, blur, isUnknown, marks, mayBeCode, unmarked } from "../../text/marks.js"
import { wordAt } from "../commands/Launch.js"
import type { Span, Word } from "../Fact.js"
import { expandBraces } from "./braces.js"
import { Choices } from "./Choices.js"
import { captureEnvironment } from "./environment.js"
import { assumeFilled } from "./guards.js"
import { maxDepth, TooComplex } from "./limits.js"
import { actualValues, assign, checkSubscripts, defaultSeparators, directories, valuesOf } from "./lookup.js"
import { isList, operate, selected } from "./parameters.js"
import type { Values } from "./Variables.js"
import { keys, scalar, union } from "./Variables.js"
import type { Context, Draft } from "./Walk.js"
import { amend, apart, deeper } from "./Walk.js"

/** `loose` text is the result of an expansion without quotes. A `gap` lies between two elements of a list. */
interface Piece {
  readonly text: string
  readonly kind: "fixed" | "loose" | "gap"
}

/** The ways that a part of a word may turn out. */
type Ways = ReadonlyArray<ReadonlyArray<Piece>>

const fixed = (text: string): Ways => [[{ text, kind: "fixed" }]]

const gap: Piece = { text: " ", kind: "gap" }

const joined = (pieces: ReadonlyArray<Piece>): string => pieces.reduce((text, piece) => text + piece.text, "")

const fromTexts = (texts: Texts, quoted: boolean): Ways =>
  texts.map((text) => [{ text, kind: quoted ? "fixed" : "loose" }])

const separators = (context: Context): string | undefined => {
  const values = actualValues("IFS", context)
  const text = values[0]?.[0] ?? defaultSeparators
  return values.length === 1 && !isUnknown(text) ? text : undefined
}

const fromValues = (values: Values, list: "@" | "*" | undefined, quoted: boolean, context: Context): Ways => {
  if (list === undefined) return values.map((value) => [{ text: value[0] ?? "", kind: quoted ? "fixed" : "loose" }])
  if (list === "*" && quoted)
    return fromTexts(
      values.map((value) => value.join(separators(context)?.charAt(0) ?? marks.anyText)),
      true
    )
  return values.map((value) =>
    value.flatMap((text, at): Array<Piece> => [...(at > 0 ? [gap] : []), { text, kind: quoted ? "fixed" : "loose" }])
  )
}

/** `inner` is a copy of the context, one level deeper, for the script alone. */
const substitute = (script: ParsedScript | undefined, at: SyntaxNode, context: Context, inner: Draft): Texts => {
  if (script === undefined) context.walk.observer.hazard("malformed", context.source.locate(at))
  if (script === undefined) return [marks.anyText]
  const span = context.source.locate(at)
  if (script.source !== undefined) inner.source = { text: script.source, locate: () => span }
  inner.wrapper = undefined
  // `${ command; }` runs in the shell itself.
  if ("text" in at && at.text.startsWith("${")) return context.walk.parsed(script, inner).map((text) => blur([text]))
  return apart(context, () => context.walk.parsed(script, inner))
}

const captured = (context: Context): Draft => {
  const inner = deeper(context)
  inner.isTaken = true
  return inner
}

const withoutLastNewlines = (text: string): string => {
  let end = text.length
  while (text[end - 1] === "\n") end--
  return text.slice(0, end)
}

/** Arithmetic gives a number. What matters is the commands in it, and the variables that it sets. */
export const walkArithmetic = (root: SyntaxNode | undefined, context: Context): void => {
  const pending = root === undefined ? [] : [root]
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    context.walk.spend(1)
    if (node.type === "CommandExpansion" || node.type === "ArithmeticCommandExpansion") {
      const span = context.source.locate(node)
      for (const text of substitute(node.script, node, context, captured(context))) checkSubscripts(text, span, context)
      continue
    }
    if (node.type === "ParameterExpansion") {
      partWays(node, true, deeper(context))
      continue
    }
    if (node.type === "SingleQuoted") checkSubscripts(`a[${node.value}`, context.source.locate(node), context)
    const isChange = "operator" in node && /^(\+\+|--|([-+*/%&|^]|<<|>>)?=)$/.test(node.operator)
    const target =
      node.type === "ArithmeticBinary" ? node.left : node.type === "ArithmeticUnary" ? node.operand : undefined
    if (isChange && target?.type === "ArithmeticWord") {
      const name = /^\w+/.exec(target.value)?.[0]
      if (name === undefined) context.shell.lostTrack = true
      else context.shell.variables.set(name, union(context.shell.variables.get(name), scalar(marks.plainText)))
    }
    forEachChild(node, (child) => pending.push(child))
  }
}

const defaultWays = (part: ParameterExpansionPart, values: Values, quoted: boolean, context: Context): Ways => {
  if (part.operation?.type !== "Default") return []
  const { operator, operand } = part.operation
  const lacks = (value: ReadonlyArray<string>): boolean =>
    value.length === 0 || (operator.startsWith(":") && value.join("") === "")
  const present = values.filter((value) => !lacks(value))
  const mayLack = values.some((value) => lacks(value) || isUnknown(value[0]?.charAt(0) ?? ""))
  // The operand's own bare text is split like any other result.
  const other = wordWays(operand, quoted, deeper(context), "loose")
  if (operator.endsWith("+")) return [...(present.length > 0 ? other : []), ...(mayLack ? fromTexts([""], quoted) : [])]
  const own = fromValues(present, isList(part), quoted, context)
  if (operator === ":?" && part.prefix === undefined && part.index === undefined) assumeFilled(part.parameter, context)
  if (operator.endsWith("?")) return own.length > 0 ? own : fromTexts([marks.plainText], quoted)
  if (operator.endsWith("=") && mayLack) {
    const given = other.map((pieces) => [joined(pieces)])
    const all = part.index === undefined ? union(present, given) : scalar(marks.anyText)
    assign(part.parameter, all, context.source.locate(part), context)
  }
  return mayLack ? [...own, ...other] : own
}

const partWays = (part: WordPart, quoted: boolean, context: Context, bare: Piece["kind"] = "fixed"): Ways => {
  if (context.depth > maxDepth) throw new TooComplex()
  switch (part.type) {
    case "Literal":
      return [[{ text: part.value, kind: quoted || part.text.includes("\\") ? "fixed" : bare }]]
    case "SingleQuoted":
      return fixed(part.value)
    case "AnsiCQuoted":
      return fixed(/\\[uU]/.test(part.text) ? unmarked(part.value) : part.value)
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.length === 0 ? fixed("") : partsWays(part.parts, true, context)
    case "Glob":
    case "ExtendedGlob":
    case "BraceExpansion": {
      const [open, close] = part.type === "BraceExpansion" ? ["{", "}"] : [quoted ? "[" : marks.bracket, "]"]
      const inner = part.parts && partsWays(part.parts, quoted, deeper(context))
      if (part.type === "ExtendedGlob") return fixed(quoted ? part.text : marks.star)
      if (inner === undefined) return fixed(quoted || part.type === "BraceExpansion" ? part.text : asGlob(part.text))
      return inner.map((pieces) => [{ text: open, kind: "fixed" }, ...pieces, { text: close, kind: "fixed" }])
    }
    case "SimpleExpansion": {
      const name = (part.text.includes("\n") ? part.text.replaceAll("\\\n", "") : part.text).slice(1)
      return fromValues(valuesOf(name, context), name === "@" || name === "*" ? name : undefined, quoted, context)
    }
    case "ParameterExpansion": {
      const operand = (word: WordNode): Texts => anyOf(wordWays(word, false, deeper(context)).map(patternOf))
      const values = selected(part, context, operand)
      if (part.operation?.type === "Default") return defaultWays(part, values, quoted, context)
      return fromValues(operate(part, values, context, operand), isList(part), quoted, context)
    }
    case "CommandExpansion": {
      const printed = substitute(part.script, part, context, captured(context))
      captureEnvironment(printed, context.source.locate(part), context)
      return fromTexts(printed.map(withoutLastNewlines), quoted)
    }
    case "ArithmeticExpansion": {
      walkArithmetic(part.expression, context)
      return fixed(/^\$\(\(\s*(-?[1-9]\d*|0)\s*\)\)$/.exec(part.text)?.[1] ?? marks.plainText)
    }
    case "ProcessSubstitution": {
      const isRead = part.operator === "<"
      const inner = isRead ? captured(context) : deeper(context, { stdin: [blur(context.stdin)] })
      inner.forks++
      const printed = substitute(part.script, part, context, inner)
      return fixed(context.walk.files.pipe(isRead ? printed : [marks.anyText]))
    }
  }
}

const patternOf = (pieces: ReadonlyArray<Piece>): string =>
  pieces.map(({ text, kind }) => (kind === "loose" ? asGlob(text) : text)).join("")

/** `first` replaces the ways of the first part. */
const partsWays = (
  parts: ReadonlyArray<WordPart>,
  quoted: boolean,
  context: Context,
  bare?: Piece["kind"],
  first?: Ways
): Ways => {
  if (parts.length === 1) return first ?? partWays(parts[0] as WordPart, quoted, context, bare)
  const choices = new Choices<Piece>()
  for (let at = 0; at < parts.length; at++)
    choices.add((at === 0 ? first : undefined) ?? partWays(parts[at] as WordPart, quoted, context, bare))
  const ways = choices.all((open) => [{ text: blur(open.map(joined)), kind: quoted ? "fixed" : "loose" }])
  context.walk.spend((ways.length * parts.length) >> 1)
  return ways
}

const homeFor = (user: string, context: Context): Texts => {
  if (user === "+") return directories(context)
  if (user === "-") return valuesOf("OLDPWD", context).map(([text = marks.plainText]) => text)
  if (user !== "") return [user === "root" ? "/root" : `/home/${user}`]
  return context.shell.variables.get("HOME").map(([home = context.walk.surroundings.home]) => home)
}

const partsOf = (word: WordNode): ReadonlyArray<WordPart> =>
  word.parts ?? [{ type: "Literal", pos: word.pos, end: word.end, text: word.text, value: word.value }]

const wordWays = (
  word: WordNode,
  quoted: boolean,
  context: Context,
  bare: Piece["kind"] = "fixed",
  parts = partsOf(word)
): Ways => {
  const tilde = quoted || !word.text.includes("~") ? null : /^(\w+=)?~([\w.+-]*)(?=\/|$)/.exec(word.text)
  const first = parts[0]
  if (tilde === null || first?.type !== "Literal") return partsWays(parts, quoted, context, bare)
  const homes = homeFor(tilde[2] ?? "", context).map(
    (home) => (tilde[1] ?? "") + home + first.value.slice(tilde[0].length)
  )
  return partsWays(parts, quoted, context, bare, fromTexts(homes, true))
}

const splitAt = (between: string, text: string): Array<string> => {
  if (between !== defaultSeparators) return text.split(new RegExp(`[${between.replace(/[\\\]^-]/g, "\\$&")}]`))
  return /[ \t\n]/.test(text) ? text.split(/[ \t\n]/) : [text]
}

/** Splits loose text at `IFS`, and lets its wildcards act. */
const splitFields = (pieces: ReadonlyArray<Piece>, { start, end }: Span, context: Context): Array<Word> => {
  const fields: Array<Word> = []
  let field: string | undefined
  let splits = false
  const close = (): void => {
    if (field !== undefined) fields.push({ text: field, start, end, splits })
    field = undefined
    splits = false
  }
  for (const { text, kind } of pieces) {
    context.walk.spend(text.length >> 6)
    if (kind === "gap") close()
    else if (kind === "fixed") field = (field ?? "") + text
    else if (text !== "") {
      const between = separators(context)
      const chunks = between === undefined ? [blur([text])] : splitAt(between, text)
      context.walk.spend(chunks.length >> 2)
      let offset = 0
      for (const chunk of chunks) {
        // A separator that is not white space ends a field even when it is empty.
        if (offset > 0 && !/\s/.test(text.charAt(offset - 1))) field ??= ""
        if (offset > 0) close()
        offset += chunk.length + 1
        if (chunk !== "") field = (field ?? "") + asGlob(chunk)
        splits ||= mayBeCode(chunk)
      }
    }
  }
  close()
  return fields
}

const isFixed = ({ kind }: Piece): boolean => kind === "fixed"

const fieldsOf = (pieces: ReadonlyArray<Piece>, span: Span, context: Context): Array<Word> => {
  if (pieces.length === 0 || !pieces.every(isFixed)) return splitFields(pieces, span, context)
  for (const { text } of pieces) context.walk.spend(text.length >> 6)
  return [wordAt(joined(pieces), span)]
}

const bracesOf = (word: WordNode, span: Span, context: Context): Array<string> | undefined => {
  const { walk } = context
  // A few words are always given, so that a long expansion cannot hide a short one after it.
  const allowed = walk.braces.allowed.get(word) ?? Math.max(walk.braces.left, 64)
  const texts = expandBraces(word, allowed + 1, (units, depth) => {
    if (context.depth + depth > maxDepth) throw new TooComplex()
    walk.spend(units >> 2)
  })
  if (texts === undefined) return undefined
  if (texts.length > 64 && !walk.braces.allowed.has(word)) {
    walk.braces.left -= texts.length
    walk.braces.allowed.set(word, allowed)
  }
  if (texts.length > allowed) walk.observer.hazard("too many words", span)
  return texts
}

const expandBraced = (text: string, span: Span, context: Context): Array<Array<Word>> => {
  context.walk.spend(1 + (text.length >> 4))
  if (/^[\w./:@%+=,-]*$/.test(text)) return [text === "" ? [] : [wordAt(text, span)]]
  const code = `: ${text.replace(/^#/, "\\#")}`
  const command = parse(code).commands[0]?.command
  const word = command?.type === "Command" && command.suffix.length === 1 ? command.suffix[0] : undefined
  if (word?.type !== "Word") {
    context.walk.observer.hazard("unknown command", span)
    return [[{ ...wordAt(marks.anyText, span), splits: true }]]
  }
  const inner = amend(context, { source: { text: code, locate: () => span } })
  return wordWays(word, false, inner).map((pieces) => fieldsOf(pieces, span, context))
}

/** Every list of arguments that a sequence of choices can give. */
export const argumentLists = (choices: Choices<Word>, { start, end }: Span): Array<Array<Word>> =>
  choices.all((lists) => [{ text: blur(lists.flat().map(({ text }) => text)), start, end, splits: true }])

/** The argument that a word is, if nothing in it expands. The parser works out a value only when asked, so most are not. */
const literalWord = (word: WordNode, context: Context): Word | undefined => {
  const isBare = word.text === "[" || !/[$`~{*?[('"\\]/.test(word.text)
  if (!isBare && /[$`~{*?[(]/.test(word.text)) return undefined
  const text = isBare ? word.text : word.value
  context.walk.spend(text.length >> 6)
  return wordAt(text, context.source.locate(word))
}

const expandedWords = (word: WordNode, context: Context): Array<Array<Word>> => {
  const span = context.source.locate(word)
  const braced = word.text.includes("{") ? bracesOf(word, span, context) : undefined
  if (braced === undefined) return wordWays(word, false, context).map((pieces) => fieldsOf(pieces, span, context))
  const choices = new Choices<Word>()
  for (const text of braced) choices.add(expandBraced(text, span, context))
  return argumentLists(choices, span)
}

/** Adds the lists of arguments that one word may become. */
export const addWord = (choices: Choices<Word>, word: WordNode, context: Context): void => {
  const literal = literalWord(word, context)
  if (literal === undefined) choices.add(expandedWords(word, context))
  else choices.addOne(literal)
}

/** The lists of arguments that one word may become. */
export const expandWord = (word: WordNode, context: Context): Array<Array<Word>> => {
  const literal = literalWord(word, context)
  return literal === undefined ? expandedWords(word, context) : [[literal]]
}

/** The same for several words. */
export const expandWords = (words: ReadonlyArray<WordNode>, span: Span, context: Context): Array<Array<Word>> => {
  const choices = new Choices<Word>()
  for (const word of words) addWord(choices, word, context)
  return argumentLists(choices, span)
}

const bounded = (ways: Ways, context: Context): Texts => {
  const texts = ways.map(joined)
  for (const { length } of texts) context.walk.spend(length >> 6)
  return texts.length > 16 ? [...texts.slice(0, 16), blur(texts)] : texts
}

/** A word where nothing is split and no glob acts: an assignment's value, a here-string, a test's operand. */
export const expandWhole = (word: WordNode, context: Context): Texts => {
  const inert = (part: WordPart): WordPart =>
    part.type === "Glob" && part.parts === undefined ? { ...part, type: "Literal", value: asTyped(part.text) } : part
  return bounded(wordWays(word, false, context, "fixed", partsOf(word).map(inert)), context)
}

export const expandDocument = (parts: ReadonlyArray<WordPart>, context: Context): Texts =>
  bounded(partsWays(parts, true, context), context)

export const setDirectory = (paths: Texts, { shell }: Context): void =>
  shell.variables.set(
    keys.cwd,
    paths.reduce<Values>((all, path) => union(all, scalar(path)), [])
  )
