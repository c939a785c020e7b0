/** `${name…}`: what each operator makes of a variable's values. */
import type { ParameterExpansionPart, ParameterOperation, Word as WordNode } from "unbash"
import { globMatcher } from "../../text/glob.js"
import type { Texts } from "../../text/marks.js"
import { blur, excerpt, isExact, isGlob, isUnknown, marks } from "../../text/marks.js"
import { actualValues, elementAt, expandAgain, valuesOf } from "./lookup.js"
import type { Value, Values } from "./Variables.js"
import { scalar, union } from "./Variables.js"
import type { Context } from "./Walk.js"

/** Expands an operator's operand to one string, with its wildcards as marks. */
export type Operand = (word: WordNode) => Texts

/** Trying a pattern at every place is quadratic, so longer values count as unknown. */
const longestPatternSubject = 512

const only = (texts: Texts): string | undefined =>
  texts.length === 1 && !isUnknown(texts[0] ?? "") ? texts[0] : undefined

const integer = (text: string | undefined): number | undefined =>
  /^\s*\(?-?(0|[1-9]\d*)\)?\s*$/.test(text ?? "") ? Number(text?.replace(/[()]/g, "")) : undefined

const remove = (text: string, operator: string, pattern: string): string => {
  const matches = globMatcher(pattern)
  for (let step = 0; step <= text.length; step++) {
    const length = operator.length === 1 ? step : text.length - step
    const cut = operator.startsWith("#") ? length : text.length - length
    const [head, tail] = [text.slice(0, cut), text.slice(cut)]
    if (matches(operator.startsWith("#") ? head : tail)) return operator.startsWith("#") ? tail : head
  }
  return text
}

const replace = (text: string, operator: string, pattern: string, by: string): string | undefined => {
  if (by.includes("&")) return undefined
  if (operator === "/#" || operator === "/%") {
    const rest = remove(text, operator === "/#" ? "##" : "%%", pattern)
    return rest === text && pattern !== "" ? text : operator === "/#" ? by + rest : rest + by
  }
  if (pattern === "") return text
  if (isGlob(pattern)) return undefined
  return operator === "/" ? text.replace(pattern, () => by) : text.split(pattern).join(by)
}

const sliced = <A extends string | Value>(whole: A, from: number, length: number | undefined): A => {
  const start = from < 0 ? whole.length + from : from
  return (
    start < 0 ? whole.slice(0, 0) : whole.slice(start, length === undefined || length < 0 ? length : start + length)
  ) as A
}

/** What an operator does to one element. It has no answer where that cannot be known. */
const transformer = (
  operation: ParameterOperation,
  operands: ReadonlyArray<string | undefined>
): ((text: string) => string | undefined) => {
  const [first, second] = operands
  if (operands.includes(undefined)) return () => undefined
  switch (operation.type) {
    case "Remove":
      return (text) => remove(text, operation.operator, first ?? "")
    case "Replace":
      return (text) => replace(text, operation.operator, first ?? "", second ?? "")
    case "Slice": {
      const [from, length] = [integer(first || "0"), integer(second)]
      const isKnown = from !== undefined && (second === undefined || length !== undefined)
      return (text) => (isKnown ? sliced(text, from, length) : undefined)
    }
    case "CaseModification": {
      const convert = (text: string): string =>
        operation.operator[0] === "^" ? text.toUpperCase() : text.toLowerCase()
      return (text) => (first ? undefined : text.replace(operation.operator.length === 1 ? /^./ : /.+/gs, convert))
    }
    default:
      return () => undefined
  }
}

const operandsOf = (operation: ParameterOperation): Array<WordNode> => {
  if (operation.type === "Replace") return [operation.pattern, operation.replacement]
  if (operation.type === "Slice") return operation.length ? [operation.offset, operation.length] : [operation.offset]
  return "operand" in operation && operation.operand !== undefined ? [operation.operand] : []
}

export const isList = ({ parameter, index, prefix }: ParameterExpansionPart): "@" | "*" | undefined => {
  const subscript = index?.text ?? parameter
  return prefix === undefined && (subscript === "@" || subscript === "*") ? subscript : undefined
}

/** The values that the parameter and its subscript select, before the operator. */
export const selected = (part: ParameterExpansionPart, context: Context, operand: Operand): Values => {
  const read = part.operation?.type === "Default" && !part.operation.operator.endsWith("?") ? actualValues : valuesOf
  const values = read(part.parameter, context)
  if (part.prefix === "!") {
    if (part.index !== undefined) operand(part.index)
    return values.reduce<Values>((all, [name = ""]) => {
      const isPlain = /^\w+$/.test(name) && part.index === undefined && part.operation?.type !== "Names"
      return union(all, isPlain ? read(name, context).map((value) => value.slice(0, 1)) : scalar(marks.anyText))
    }, [])
  }
  if (isList(part) !== undefined) return part.index === undefined ? values : actualValues(part.parameter, context)
  const index = part.index === undefined ? 0 : integer(only(operand(part.index)))
  return values.reduce<Values>(
    (all, value) => union(all, index === undefined ? [[], ...value.map((one) => [one])] : elementAt(value, index)),
    []
  )
}

/** Applies any operator but those that choose a default, whose operand keeps its own quoting. */
export const operate = (part: ParameterExpansionPart, values: Values, context: Context, operand: Operand): Values => {
  const { operation } = part
  if (part.prefix === "#") return scalar(marks.plainText)
  if (operation === undefined) return values
  const expanded = operandsOf(operation).map(operand)
  const operands = expanded.map(only)
  if (operation.type === "Transform") {
    const span = context.source.locate(part)
    if (operands[0] === "P") for (const text of values.flat()) expandAgain(text, span, context)
    return values.map((value) => value.map((text) => blur([text])))
  }
  if (operation.type === "Slice" && isList(part) !== undefined) {
    const [from, length] = operands.map(integer)
    const isKnown = from !== undefined && (operands.length === 1 || length !== undefined)
    return values.map((value) => {
      const list = part.index === undefined ? ["bash", ...value] : value
      return isKnown && list.slice(0, from).every(isExact) ? sliced(list, from, length) : [blur(list)]
    })
  }
  const transform = transformer(operation, operands)
  return values.map((value) =>
    value.map((text) => {
      const isPlain = isExact(text) && text.length <= longestPatternSubject
      context.walk.spend(1 + (text.length >> 4))
      return (isPlain ? transform(text) : undefined) ?? excerpt([text, ...(expanded[1] ?? [])])
    })
  )
}
