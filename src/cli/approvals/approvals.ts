import * as Effect from "effect/Effect"
import type { Rule } from "../../domain/approvals/Rule.js"
import { rules as ruleBook } from "../../domain/approvals/ruleBook.js"
import { visible } from "../../domain/text/visible.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, optionalOperand } from "../core/CliCommand.js"
import { renderHelp } from "../core/help.js"
import { columns, painter, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"
import { suggest } from "./suggest.js"
import { test } from "./test.js"

export const verdictOf = ({ level }: Rule): string => (level === "floor" ? "block" : (level ?? "ask"))

const inFull = (rule: Rule): string =>
  [
    `${rule.id} (${verdictOf(rule)})`,
    ...columns(
      [
        ["key", rule.key],
        ["reason", rule.reason],
        ...(rule.safer === undefined ? [] : [["safer", rule.safer]]),
        ...rule.match.map((example, at) => [at === 0 ? "matches" : "", visible(example)]),
        ...rule.noMatch.map((example, at) => [at === 0 ? "but not" : "", visible(example)])
      ],
      "  "
    )
  ].join("\n")

const rules: CliCommand = defineCommand(
  { json, search: optionalOperand("TEXT") },
  {
    name: "rules",
    summary: "List the built-in rules, or show those whose id or key holds the text.",
    details: "A `guard` rule blocks inside a supervised gateway, and asks elsewhere.",
    examples: ["hermes approvals rules", "hermes approvals rules git.force-push"],
    run: ({ json: asJson, search }) =>
      Effect.gen(function* () {
        const text = search?.toLowerCase() ?? ""
        const found = ruleBook.filter(({ id, key, otherKeys = [] }) =>
          [id, key, ...otherKeys].some((name) => name.toLowerCase().includes(text))
        )
        if (found.length === 0)
          return yield* new UsageError({
            message: `No rule's id or key holds '${search}'. \`hermes approvals rules\` lists them.`
          })
        const described = found.map((rule) => {
          const { id, key, otherKeys = [], reason, safer = null, match, noMatch } = rule
          return { id, verdict: verdictOf(rule), key, other_keys: otherKeys, reason, safer, match, no_match: noMatch }
        })
        const table = columns([
          ["RULE", "VERDICT", "KEY"],
          ...described.map(({ id, verdict, key }) => [id, verdict, key])
        ])
        yield* asJson
          ? printJson(described)
          : print(search === undefined ? table.join("\n") : found.map(inFull).join("\n\n"))
        return 0
      })
  }
)

export const approvals: CliCommand = defineCommand(
  {},
  {
    name: "approvals",
    summary: "Test a command against the rules, list them, or grow the allowlist.",
    examples: ["hermes approvals test -- 'rm -rf build'", "hermes approvals rules", "hermes approvals suggest"],
    subcommands: [test, rules, suggest],
    run: () =>
      Effect.flatMap(painter, (paint) => Effect.as(print(renderHelp(approvals, ["hermes", "approvals"], paint)), 0))
  }
)
