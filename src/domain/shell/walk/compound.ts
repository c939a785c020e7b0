/** Lists, pipelines, conditions and loops. Every branch is walked, since none can be ruled out. */
import type { AndOr, Case, CompoundList, For, If, Pipeline, Select, Statement, SyntaxNode, TestCommand } from "unbash"
import { forEachChild } from "unbash"
import type { Texts } from "../../text/marks.js"
import { anyOf, blur, concat, isExact, marks, nothing } from "../../text/marks.js"
import { chained } from "./Choices.js"
import { expandWhole, expandWords, walkArithmetic } from "./expand.js"
import { define } from "./functions.js"
import { assume, leaves } from "./guards.js"
import { actualValues, assign, checkSubscripts } from "./lookup.js"
import { redirect } from "./redirect.js"
import { simpleCommand } from "./simpleCommand.js"
import type { Values } from "./Variables.js"
import { anything, keys, scalar, union } from "./Variables.js"
import type { Context } from "./Walk.js"
import { amend, apart, copyOf, deeper, oneOf } from "./Walk.js"

/** What is printed on the screen feeds nothing, so it is not kept. */
const followedBy = (context: Context, earlier: Texts, later: Texts): Texts =>
  !context.isTaken ? nothing : concat(earlier, later)

const inBackground = (command: SyntaxNode, context: Context): Texts => {
  const job = apart(context, () => context.walk.node(command, amend(context, { forks: context.forks + 1 })))
  return job === nothing ? job : [blur(job)]
}

export const sequence = (statements: ReadonlyArray<Statement>, context: Context): Texts => {
  let printed = nothing
  for (const { command, background } of statements) {
    const own = background ? inBackground(command, context) : context.walk.node(command, context)
    printed = followedBy(context, printed, own)
  }
  return printed
}

const conditional = (context: Context): Context => {
  const inner = copyOf(context)
  inner.conditions++
  return inner
}

const perhaps = (printed: Texts): Texts => (printed === nothing ? printed : anyOf([...printed, ""]))

const mayStopSince = (point: number, { shell, walk }: Context): Array<string> => {
  walk.spend(shell.variables.now - point)
  return shell.variables.mayStopSince(point)
}

const andOr = ({ commands, operators }: AndOr, context: Context): Texts => {
  const { walk, shell } = context
  const { variables } = shell
  const inner = conditional(context)
  const [first, second] = commands
  let printed = first === undefined ? nothing : walk.node(first, context)
  if (first !== undefined && second !== undefined && commands.length === 2) {
    const branch = (runs: boolean): Texts => {
      assume(first, runs === (operators[0] === "&&"), context)
      return runs ? walk.node(second, inner) : nothing
    }
    return followedBy(
      context,
      printed,
      anyOf(oneOf(context, [true, false], branch, (runs) => runs && leaves(second, context)))
    )
  }
  const firstOr = operators.indexOf("||")
  let point = variables.now
  let ifAllSucceeded: Array<readonly [string, Values]> = []
  for (const [at, operator] of operators.entries()) {
    const [before, command] = [commands[at], commands[at + 1]]
    if (before === undefined || command === undefined) break
    if (at === 0 || operator === operators[at - 1]) assume(before, operator === "&&", context)
    printed = followedBy(context, printed, perhaps(walk.node(command, inner)))
    // Within a run of one operator, each command has seen all before it. After it, any of them may have been the last.
    if (operators[at + 1] === operator) continue
    if (firstOr === at + 1)
      ifAllSucceeded = Array.from(variables.namesSince(point), (name) => [name, variables.get(name)])
    mayStopSince(point, context)
    point = variables.now
  }
  if (firstOr === operators.length - 1 && leaves(commands.at(-1), context))
    for (const [name, values] of ifAllSucceeded) variables.set(name, values)
  return printed
}

const pipeline = (node: Pipeline, context: Context): Texts => {
  const { commands, operators } = node
  const { walk, source, shell } = context
  if (commands.length < 2) return commands[0] === undefined ? nothing : walk.node(commands[0], context)
  const stages: Array<string> = []
  let { stdin, input } = context
  for (const command of commands) {
    const at = stages.length
    const isLast = at === commands.length - 1
    const stage: Array<string> = []
    const inner = copyOf(context)
    inner.stdin = stdin
    inner.input = input
    inner.stage = stage
    inner.isTaken ||= !isLast
    inner.forks++
    const point = shell.variables.now
    // With `lastpipe`, and in zsh, the last command runs in the shell itself.
    stdin = isLast && shell.keepsLastStage ? walk.node(command, inner) : apart(context, () => walk.node(command, inner))
    mayStopSince(point, context)
    if (operators[at] === "|&") stdin = anyOf([...stdin, blur(stdin)])
    input = source.locate({ pos: node.pos, end: command.end })
    stages.push(stage.at(-1) ?? "")
  }
  const span = source.locate(node)
  walk.observer.text(source.text.slice(node.pos, node.end), span)
  walk.observer.text(stages.join(" | "), span)
  return stdin
}

const ifThen = (node: If, context: Context): Texts => {
  const { walk, shell } = context
  let printed = walk.node(node.clause, context)
  const inner = conditional(context)
  const point = shell.variables.now
  for (const { clause } of node.elif) printed = followedBy(context, printed, perhaps(walk.node(clause, inner)))
  mayStopSince(point, context)
  const bodies = [node.then, ...node.elif.map(({ then }) => then), node.else]
  const branch = (body: CompoundList | undefined): Texts => {
    assume(node.clause, body === node.then, context)
    return body === undefined ? nothing : walk.node(body, inner)
  }
  return followedBy(context, printed, anyOf(oneOf(context, bodies, branch, (body) => leaves(body, context))))
}

const caseOf = ({ word, items }: Case, context: Context): Texts => {
  const { walk, shell } = context
  for (const each of [word, ...items.flatMap(({ pattern }) => pattern)]) expandWhole(each, context)
  const inner = conditional(context)
  if (items.some(({ terminator }) => terminator === ";&" || terminator === ";;&")) {
    return items.reduce((printed, { body }) => {
      const point = shell.variables.now
      const own = walk.node(body, inner)
      mayStopSince(point, context)
      return followedBy(context, printed, perhaps(own))
    }, nothing)
  }
  const isTotal = items.some(({ pattern }) => pattern.some(({ text }) => text === "*"))
  const bodies = [...items.map(({ body }) => body), ...(isTotal ? [] : [undefined])]
  return anyOf(
    oneOf(
      context,
      bodies,
      (body) => (body ? walk.node(body, inner) : nothing),
      (body) => leaves(body, context)
    )
  )
}

/** Walks a body that runs any number of times, until its variables gain no more values. */
const repeat = (context: Context, body: () => Texts): Texts => {
  const { variables } = context.shell
  const printed: Array<string> = []
  for (let pass = 1; ; pass++) {
    const point = variables.now
    printed.push(...body())
    const grown = mayStopSince(point, context)
    if (grown.length === 0 || pass === 3) break
    if (pass === 2) for (const name of grown) variables.set(name, union(variables.get(name), anything))
  }
  if (!context.isTaken || printed.every((text) => text === "")) return nothing
  return anyOf([...printed, printed.some((text) => /[^\s\ufffe]/.test(text)) ? blur(printed) : ""])
}

const mostWorkUnrolled = 8000

const forEach = (node: For | Select, context: Context): Texts => {
  const { walk, shell, source } = context
  const span = source.locate(node.name)
  const lists =
    node.wordlist === undefined
      ? actualValues(keys.parameters, context)
      : expandWords(node.wordlist, span, context).map((list) => list.map(({ text }) => text))
  const items = chained(lists)
  const turn = (values: Texts, inner: Context): Texts => {
    assign(
      node.name.value,
      union(
        [],
        values.map((text) => [text])
      ),
      span,
      context
    )
    return walk.node(node.body, inner)
  }
  const areNumbers = items.every((item) => /^\d+$/.test(item))
  const isFixed = node.type === "For" && lists.length === 1 && items.length > 0 && items.every(isExact)
  let printed = nothing
  let done = 0
  if (isFixed && items.length <= (context.depth > 1 ? 8 : 256)) {
    // A short list is followed turn by turn, for as long as that is cheap.
    for (const limit = walk.spent() + mostWorkUnrolled; done < items.length && walk.spent() < limit; done++) {
      const point = shell.variables.now
      const own = turn(items.slice(done, done + 1), context)
      if (shell.jumped) mayStopSince(point, context)
      printed = followedBy(context, printed, shell.jumped && own !== nothing ? anyOf([...own, blur(own)]) : own)
    }
    if (done === items.length) return printed
  }
  if (node.type === "Select") shell.variables.set("REPLY", anything)
  const values = areNumbers ? [marks.plainText] : items.slice(done)
  const rest = repeat(context, () => turn(node.type === "Select" ? [...values, ""] : values, conditional(context)))
  return followedBy(context, printed, rest)
}

const test = (root: TestCommand, context: Context): Texts => {
  const pending: Array<SyntaxNode> = [root]
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (node.type !== "Word") forEachChild(node, (child) => pending.push(child))
    else for (const text of expandWhole(node, context)) checkSubscripts(text, context.source.locate(node), context)
  }
  return nothing
}

const nested = (node: SyntaxNode, context: Context): Texts => {
  const { walk, shell } = context
  switch (node.type) {
    case "Subshell":
      return apart(context, () => walk.node(node.body, context))
    case "BraceGroup":
      return walk.node(node.body, context)
    case "If":
      return ifThen(node, context)
    case "Case":
      return caseOf(node, context)
    case "For":
    case "Select":
      return forEach(node, context)
    case "While":
      return repeat(context, () => concat(walk.node(node.clause, context), walk.node(node.body, conditional(context))))
    case "ArithmeticFor":
      for (const part of [node.initialize, node.test, node.update]) walkArithmetic(part, context)
      return repeat(context, () => walk.node(node.body, conditional(context)))
    case "ArithmeticCommand":
      walkArithmetic(node.expression, context)
      return nothing
    case "TestCommand":
      return test(node, context)
    case "Function":
      return define(node, context)
    case "Coproc":
      if (node.name !== undefined) shell.variables.set(node.name.value, scalar(marks.plainText))
      apart(context, () =>
        walk.node(node.body, amend(context, { stdin: [marks.anyText], isTaken: true, forks: context.forks + 1 }))
      )
      return nothing
    default:
      walk.observer.hazard("unknown command", context.source.locate(node))
      return [marks.anyText]
  }
}

export const walkNode = (node: SyntaxNode, context: Context): Texts => {
  switch (node.type) {
    case "Command":
      return simpleCommand(node, context)
    case "CompoundList":
      return sequence(node.commands, context)
    case "AndOr":
      return andOr(node, context)
    case "Pipeline":
      return pipeline(node, context)
    case "Redirected": {
      const point = context.shell.variables.now
      const { context: inner, finish, mayFail } = redirect(node.redirects, context)
      const printed = finish(context.walk.node(node.command, inner))
      if (mayFail) mayStopSince(point, context)
      return printed
    }
    default:
      return nested(node, deeper(context))
  }
}
