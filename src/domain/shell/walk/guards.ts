/** The tests that careful scripts put before a dangerous use of a variable. Without these, care would be blocked. */
import type { SyntaxNode } from "unbash"
import { marks } from "../../text/marks.js"
import { actualValues, functionsNamed } from "./lookup.js"
import { scalar } from "./Variables.js"
import type { Context } from "./Walk.js"

/** From here on the variable is not empty. */
export const assumeFilled = (name: string, context: Context): void => {
  const values = actualValues(name, context)
  const filled = values.filter((value) => value.some((text) => text !== ""))
  if (filled.length < values.length && /^[A-Za-z_]/.test(name))
    context.shell.variables.set(name, filled.length > 0 ? filled : scalar(marks.plainText))
}

const guard = /^(! +)?(\[\[?|test) +(! +)?(-[nzdef] +)?("?)\$(?:(\w+)|\{(\w+)(?::?-)?\})\5(?: +\]\]?)?$/

const onlyCommand = (node: SyntaxNode): SyntaxNode | undefined =>
  node.type !== "CompoundList" ? node : node.commands.length === 1 ? node.commands[0]?.command : undefined

/** Takes in what it means that a condition succeeded, or failed. */
export const assume = (condition: SyntaxNode, succeeded: boolean, context: Context): void => {
  const node = onlyCommand(condition)
  if (node?.type === "AndOr" && node.operators.every((operator) => operator === (succeeded ? "&&" : "||")))
    for (const command of node.commands) assume(command, succeeded, context)
  if (node === undefined || node.end - node.pos > 128 || !"![t".includes(context.source.text.charAt(node.pos))) return
  const match = guard.exec(context.source.text.slice(node.pos, node.end))
  if (match === null) return
  const { 1: not, 2: form = "", 3: notInside, 4: flag = "-n", 5: quote, 6: plain, 7: braced } = match
  // Without quotes, `[ -n $a ]` holds of an empty variable too.
  if (quote === "" && form !== "[[" && !flag.startsWith("-z")) return
  const holds = succeeded === ((not === undefined) === (notInside === undefined))
  if (holds !== flag.startsWith("-z") && !functionsNamed(form, context)?.some((value) => value.length > 0))
    assumeFilled(plain ?? braced ?? "", context)
}

/** Whether nothing after this runs, since it ends in `exit`, in a function's `return`, or in a function that exits. */
export const leaves = (node: SyntaxNode | undefined, context: Context, isCalled = false): boolean => {
  if (node?.type === "BraceGroup") return leaves(node.body, context, isCalled)
  if (node?.type === "CompoundList")
    return !node.commands.at(-1)?.background && leaves(node.commands.at(-1)?.command, context, isCalled)
  if (node?.type !== "Command" || node.name === undefined || node.redirects.length > 0) return false
  const serials = functionsNamed(node.name.value, context)
  if (serials === undefined)
    return node.name.value === "exit" || (node.name.value === "return" && context.frame !== undefined && !isCalled)
  return serials.every(([serial]) => {
    const { node: { body } = { body: undefined }, context: own } = context.walk.definitions.all[Number(serial)] ?? {}
    return (
      !isCalled &&
      body !== undefined &&
      !own?.source.text.slice(body.pos, body.end).includes("return") &&
      leaves(body, context, true)
    )
  })
}
