import type { Assignment, Command, Word as WordNode } from "unbash"
import type { Texts } from "../../text/marks.js"
import { anyOf, asTyped, blur, marks, mayBeCode, nothing } from "../../text/marks.js"
import type { Word } from "../Fact.js"
import { Choices } from "./Choices.js"
import { addWord, argumentLists, expandWhole, expandWords } from "./expand.js"
import { actualValues, assign, directories, onlyDirectory } from "./lookup.js"
import { redirect } from "./redirect.js"
import type { Value, Values } from "./Variables.js"
import { keys, scalar, union } from "./Variables.js"
import type { Context } from "./Walk.js"
import { copyOf, oneOf } from "./Walk.js"

const elementsOf = (words: ReadonlyArray<WordNode>, node: Assignment, context: Context): Values =>
  expandWords(words, context.source.locate(node), context).map((list) => {
    const texts = list.map(({ text }) => text)
    // With `[key]=value`, the places of the elements are not followed.
    return words.some(({ text }) => /^\[.*\]\+?=/s.test(text))
      ? [blur(texts), ...texts.map((text) => text.replace(/^.*?\]\+?=/s, ""))]
      : texts
  })

const givenValues = (node: Assignment, context: Context): Values => {
  if (node.index !== undefined) expandWhole(node.index, context)
  if (node.value.type === "ArrayValue") return elementsOf(node.value.elements, node, context)
  return expandWhole(node.value, context).map((text) => [text])
}

export interface Change {
  readonly name: string
  readonly append: boolean
  readonly indexed: boolean
  readonly isArray: boolean
}

/** What a variable holds after an assignment. */
export const assigned = ({ name, append, indexed, isArray }: Change, given: Values, context: Context): Values => {
  const combine = (before: Value, value: Value): Value => {
    if (indexed) return [blur([...before, ...value]), ...value]
    if (isArray) return append ? [...before, ...value] : value
    const text = (append ? (before[0] ?? "") : "") + (value[0] ?? "")
    return before.length < 2 ? [text] : before.with(0, text)
  }
  const earlier = append || indexed ? actualValues(name, context) : context.shell.variables.get(name)
  // A plain assignment to a scalar keeps nothing of it, so a third old value adds nothing to what two have given.
  const isReplaced = !append && !indexed && (isArray || earlier.every(({ length }) => length < 2))
  const all: Array<Value> = []
  for (const before of isReplaced ? earlier.slice(0, 2) : earlier)
    for (const value of given) all.push(combine(before, value))
  return all.length === 1 ? all : union([], all)
}

const perform = (node: Assignment, context: Context): void => {
  const change = {
    name: node.name,
    append: node.append === true,
    indexed: node.index !== undefined,
    isArray: node.value.type === "ArrayValue"
  }
  const values = assigned(change, givenValues(node, context), context)
  const mayFail = context.shell.mayBePlain && (change.append || change.indexed)
  assign(
    node.name,
    mayFail ? union(values, actualValues(node.name, context)) : values,
    context.source.locate(node),
    context
  )
}

/** An operand of `export` and its like, which is one word whatever it holds. */
const declarationWords = (node: Assignment, context: Context): Array<Array<Word>> => {
  const head = `${node.name}${node.index === undefined ? "" : "[0]"}${node.append ? "+" : ""}=`
  const span = context.source.locate(node)
  return givenValues(node, context).map((value) => [
    node.value.type === "ArrayValue" ? { ...span, text: head, elements: value } : { ...span, text: head + value[0] }
  ])
}

/** In a POSIX shell, assignments before these stay. */
const specialBuiltins = /^([:.]|break|continue|eval|exec|export|readonly|return|set|shift|times|trap|unset)$/

const withAssignments = (
  nodes: ReadonlyArray<Assignment>,
  name: string,
  context: Context,
  body: () => Texts
): Texts => {
  const { variables } = context.shell
  const saved: Array<{ readonly key: string; readonly values: Values }> = []
  for (const node of nodes) {
    const key = keys.exported(node.name)
    saved.push({ key: node.name, values: actualValues(node.name, context) }, { key, values: variables.get(key) })
  }
  for (const node of nodes) {
    perform(node, context)
    variables.set(keys.exported(node.name), scalar(""))
  }
  const printed = body()
  const stay = specialBuiltins.test(name)
  for (const { key, values } of saved) variables.set(key, stay ? union(values, variables.get(key)) : values)
  return printed
}

const runCases = (lists: ReadonlyArray<ReadonlyArray<Word>>, context: Context): Texts => {
  const { walk, shell } = context
  const places = directories(context)
  const replaced = shell.variables.has(keys.stdin) ? [...context.stdin, marks.anyText] : context.stdin
  const cases: Array<{ readonly words: ReadonlyArray<Word>; readonly cwd: string; readonly stdin: string }> = []
  for (const words of lists) for (const cwd of places) for (const stdin of replaced) cases.push({ words, cwd, stdin })
  return anyOf(
    oneOf(context, cases, ({ words, cwd, stdin }) => {
      if (places.length > 1) shell.variables.set(keys.cwd, scalar(cwd))
      const inner = copyOf(context)
      inner.stdin = [stdin]
      return walk.run(words, inner, true)
    })
  )
}

const runEach = (lists: ReadonlyArray<ReadonlyArray<Word>>, context: Context): Texts =>
  lists.length === 1 &&
  context.stdin.length === 1 &&
  onlyDirectory(context) !== undefined &&
  !context.shell.variables.has(keys.stdin)
    ? context.walk.run(lists[0] ?? [], context, true)
    : runCases(lists, context)

const isEmpty = (words: ReadonlyArray<Word>): boolean => words.length === 0

const isAssignment = (item: Command["prefix"][number]): item is Assignment => item.type === "Assignment"

const typed = (words: ReadonlyArray<Word>): string => {
  let line: string | undefined
  for (const { text } of words) line = line === undefined ? asTyped(text) : `${line} ${asTyped(text)}`
  return line ?? ""
}

export const simpleCommand = (node: Command, outer: Context): Texts => {
  const { walk, source, shell } = outer
  const { args, prefix, suffix } = node
  const choices = new Choices<Word>()
  if (node.name !== undefined) addWord(choices, node.name, outer)
  for (const word of args) {
    if (word.type === "Word") addWord(choices, word, outer)
    else choices.add(declarationWords(word, outer))
  }
  const span = source.locate(node)
  const lists = argumentLists(choices, span)
  const assignments = prefix.filter(isAssignment)
  const name = lists[0]?.[0]?.text ?? ""
  const hasRedirects = assignments.length + args.length < prefix.length + suffix.length
  const redirected = hasRedirects ? redirect(node.redirects, outer, name) : undefined
  const context = redirected?.context ?? outer
  walk.observer.text(source.text.slice(node.pos, node.end), span)
  outer.stage?.push(typed(lists[0] ?? []))

  const point = shell.variables.now
  let printed = nothing
  const mayRun = !lists.every(isEmpty)
  if (lists.some(isEmpty)) {
    for (const assignment of assignments) perform(assignment, outer)
    if (mayRun) shell.variables.mayStopSince(point)
    // `$(<file)` gives the file.
    if (node.name === undefined && context.stdin !== outer.stdin)
      printed = context.stdin.map((text) => (mayBeCode(text) ? blur([text]) : text))
  }
  if (mayRun)
    printed =
      assignments.length === 0
        ? runEach(lists, context)
        : withAssignments(assignments, name, outer, () => runEach(lists, context))
  if (name === "exec" && context.stdin !== outer.stdin) shell.variables.set(keys.stdin, scalar(""))
  if (redirected?.mayFail && assignments.length === 0) shell.variables.mayStopSince(point)
  return redirected?.finish(printed) ?? printed
}
