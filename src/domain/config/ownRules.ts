/** Rules of one's own as they are written, in `approvals.rules` and in a project's `.hermes/rules.yaml`. */
import * as Either from "effect/Either"
import { closest, didYouMean } from "../text/closest.js"
import { visible } from "../text/visible.js"
import type { ConfigNode, MapNode } from "./files/ConfigNode.js"
import { isNull } from "./files/ConfigNode.js"
import type { Fault, Kind } from "./kinds.js"

export type WrittenRule = {
  readonly id: string
  /** A program and its leading subcommands. */
  readonly command: string
  /** Any one of these must be given. Absent or empty means that flags do not matter. */
  readonly flags?: ReadonlyArray<string>
  /** A glob for the directory that it runs in. Absent means anywhere. */
  readonly in?: string
  readonly verdict: "ask" | "block"
  readonly reason: string
  readonly match?: ReadonlyArray<string>
  readonly no_match?: ReadonlyArray<string>
}

export const mostRules = 5000
const longestText = 500

const idPattern = /^[A-Za-z0-9][\w.-]{0,63}$/

interface Field {
  readonly help: string
  readonly json: Readonly<Record<string, unknown>>
  readonly isList?: boolean
  readonly isRequired?: boolean
  /** What is wrong with the text, or with one entry of a list. */
  readonly fault?: (text: string) => string | undefined
}

/** What a word processor or a web page leaves in pasted text. A rule that holds it would silently match nothing. */
const whyPasted = (text: string): string | undefined =>
  /[\p{Cc}\p{Cf}\u2010-\u2015\u2018-\u201f\uff01-\uff5e]/u.test(text)
    ? "holds a curly quote, a long dash, or a wide or invisible character. Type it again."
    : undefined

const whyNoCommand = (command: string): string | undefined => {
  if (command.includes(",")) return "must be one command. For two, write two rules."
  if (/(^|\s)-/.test(command)) return "cannot hold a flag. Move it to `flags`."
  return /[*?[\]|&;<>()$`'"\\]|^\S*=/.test(command)
    ? "must be a program and its subcommands, with no wildcard, quote or shell syntax. For a glob, use approvals.deny."
    : undefined
}

const whyNoGlob = (glob: string): string | undefined =>
  /^[!^]|[{}\\]|\$HOME|(^|\/)\.\.(\/|$)/.test(glob)
    ? "takes only *, **, ?, [a-z] and a leading ~, with / between folders and no `..`. For two places, write two rules."
    : undefined

const short = { type: "string", minLength: 1, maxLength: longestText }
const examples = { type: "array", items: { type: "string" } }

const fields: Readonly<Record<keyof WrittenRule, Field>> = {
  id: {
    help: "The rule's name in prompts and in the audit log.",
    json: { type: "string", pattern: idPattern.source },
    isRequired: true,
    fault: (id) => (idPattern.test(id) ? undefined : "must be up to 64 letters, digits, dots, dashes and underscores.")
  },
  command: {
    help: "A program and its leading subcommands, such as `npm publish`.",
    json: short,
    isRequired: true,
    fault: whyNoCommand
  },
  flags: {
    help: "The rule matches only if one of these flags is given.",
    json: { type: "array", items: { ...short, pattern: "^--?[^-\\s]" } },
    isList: true,
    fault: (flag) =>
      /^--?[^-\s=,][^\s=,]*(=.+)?$/.test(flag) ? undefined : 'must be single flags, such as ["-f", "--env=prod"].'
  },
  in: {
    help: "A glob for the directory that the command runs in, or a folder above it.",
    json: short,
    fault: whyNoGlob
  },
  verdict: {
    help: "Ask for approval, or block the command.",
    json: { type: "string", enum: ["ask", "block"] },
    isRequired: true,
    fault: (verdict) =>
      /^(ask|block)$/i.test(verdict) ? undefined : "must be ask or block. A rule cannot allow a command."
  },
  reason: { help: "Why, and what to do instead.", json: short, isRequired: true },
  match: { help: "Commands that the rule must match. `hermes doctor` checks them.", json: examples, isList: true },
  no_match: { help: "Commands that it must not match.", json: examples, isList: true }
}

const fieldNames = Object.keys(fields) as Array<keyof WrittenRule>

/** A key of a project's file is a stranger's text. */
const quoted = (key: string): string => `'${visible(key.slice(0, 40))}'`

export const strayKey = (key: string, { line }: ConfigNode, known: ReadonlyArray<string>): Fault => ({
  line,
  message: `${quoted(key)} is not a key here.${didYouMean(closest(key, known)) || ` Use ${known.join(", ")}.`}`
})

const readText = (name: keyof WrittenRule, node: ConfigNode): Either.Either<string, Fault> => {
  const isExample = name === "match" || name === "no_match"
  const given = node.kind === "scalar" ? (node.text ?? "") : undefined
  const text = isExample ? given : given?.trim().replace(/\s+/g, " ")
  const fault =
    text === undefined || text === ""
      ? `must be ${fields[name].isList ? "a list of " : ""}text. Put it in quotes if it holds a colon or a bracket.`
      : text.length > longestText && !isExample
        ? `is longer than the limit of ${longestText} characters. Shorten it.`
        : fields[name].fault && (whyPasted(text) ?? fields[name].fault(text))
  return fault === undefined ? Either.right(text ?? "") : Either.left({ line: node.line, message: `${name} ${fault}` })
}

const readRule = ({ entries, line }: MapNode): Either.Either<WrittenRule, Fault> => {
  const rule: Record<string, string | Array<string>> = {}
  for (const [key, node] of entries) {
    const name = fieldNames.find((each) => each === key)
    if (name === undefined) return Either.left(strayKey(key, node, fieldNames))
    if (isNull(node)) continue
    const value: Either.Either<string | Array<string>, Fault> = fields[name].isList
      ? Either.all((node.kind === "list" ? node.items : [node]).map((item) => readText(name, item)))
      : readText(name, node)
    if (Either.isLeft(value)) return Either.left(value.left)
    rule[name] = name === "verdict" ? String(value.right).toLowerCase() : value.right
  }
  const missing = fieldNames.find((name) => fields[name].isRequired && rule[name] === undefined)
  return missing === undefined
    ? Either.right(rule as unknown as WrittenRule)
    : Either.left({ line, message: `${missing} is missing. Each rule needs an id, a command, a verdict and a reason.` })
}

const idOf = (node: ConfigNode): string | undefined => {
  const id = node.kind === "map" ? node.entries.get("id") : undefined
  return id?.kind === "scalar" && idPattern.test(id.text?.trim() ?? "") ? id.text?.trim() : undefined
}

/** The line on which each rule starts, by its id. */
export const ruleLines = (node: ConfigNode): Map<string, number> =>
  new Map(node.kind === "list" ? node.items.map((item) => [idOf(item) ?? "", item.line]) : [])

const expected = "a list of rules, each starting with `- id: NAME`"

export const readRules = (node: ConfigNode): Either.Either<Array<WrittenRule>, Fault> => {
  const refuse = (line: number, message: string): Either.Either<never, Fault> => Either.left({ line, message })
  if (node.kind !== "list") return refuse(node.line, `this must be ${expected}.`)
  const items = node.items.filter((item) => !isNull(item))
  if (items.length > mostRules)
    return refuse(node.line, `there are ${items.length} rules, past the limit of 5,000. Remove some.`)
  const lines = new Map<string, number>()
  const rules: Array<WrittenRule> = []
  for (const item of items) {
    if (item.kind !== "map") return refuse(item.line, `this must be ${expected}.`)
    const id = idOf(item)
    const rule = readRule(item)
    if (Either.isLeft(rule))
      return refuse(rule.left.line, `in ${id === undefined ? "a rule" : `rule '${id}'`}, ${rule.left.message}`)
    const first = lines.get(rule.right.id)
    if (first !== undefined) return refuse(item.line, `the id '${id}' is also on line ${first}. Rename one of them.`)
    lines.set(rule.right.id, item.line)
    rules.push(rule.right)
  }
  return Either.right(rules)
}

export const ownRules: Kind<ReadonlyArray<WrittenRule>> = {
  schema: {
    is: (value): value is Array<WrittenRule> => Array.isArray(value),
    json: {
      type: "array",
      maxItems: mostRules,
      items: {
        type: "object",
        required: fieldNames.filter((name) => fields[name].isRequired),
        additionalProperties: false,
        properties: Object.fromEntries(
          fieldNames.map((name) => [name, { description: fields[name].help, ...fields[name].json }])
        )
      }
    }
  },
  expected,
  shape: "records",
  coerce: (node) => Either.getOrUndefined(readRules(node)),
  faultIn: (node) => Either.getOrUndefined(Either.flip(readRules(node))),
  linesOf: ruleLines
}
