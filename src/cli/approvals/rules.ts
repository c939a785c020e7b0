import * as Effect from "effect/Effect"
import type { OwnRule } from "../../domain/approvals/OwnRule.js"
import type { Rule } from "../../domain/approvals/Rule.js"
import { rules as ruleBook } from "../../domain/approvals/ruleBook.js"
import { describePlace } from "../../domain/config/files/Problem.js"
import { visible } from "../../domain/text/visible.js"
import { ownRulesOf } from "../../programs/approvals/judgeInProjects.js"
import { currentRules } from "../../programs/approvals/makeJudge.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, optionalOperand } from "../core/CliCommand.js"
import { columns, complain, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

export const verdictOf = ({ level }: Rule): string => (level === "floor" ? "block" : (level ?? "ask"))

/** A rule as `--json` prints it. */
interface Listed {
  readonly id: string
  readonly verdict: string
  readonly source: OwnRule["owner"] | "built-in"
  readonly file: string | null
  readonly line: number | null
  readonly key: string
  readonly other_keys: ReadonlyArray<string>
  readonly command?: string
  readonly flags?: ReadonlyArray<string>
  readonly in?: string | null
  readonly reason: string
  readonly safer: string | null
  readonly match: ReadonlyArray<string>
  readonly no_match: ReadonlyArray<string>
}

const builtIn = (rule: Rule): Listed => {
  const { id, key, otherKeys = [], reason, safer = null, match, noMatch } = rule
  const source = { source: "built-in", file: null, line: null } as const
  return {
    id,
    verdict: verdictOf(rule),
    ...source,
    key,
    other_keys: otherKeys,
    reason,
    safer,
    match,
    no_match: noMatch
  }
}

/** A `${VAR}` in `config.yaml` may have put a secret into any text. */
const own = (rule: OwnRule, redact: (text: string) => string): Listed => {
  const { id, verdict, owner, source, key, command, flags = [], reason, match = [], no_match = [] } = rule
  return {
    id,
    verdict,
    source: owner,
    file: source.file,
    line: source.line,
    key,
    other_keys: [],
    command: redact(command),
    flags: flags.map(redact),
    in: rule.in === undefined ? null : redact(rule.in),
    reason: redact(reason),
    safer: null,
    match: match.map(redact),
    no_match: no_match.map(redact)
  }
}

const inFull = (rule: Listed): string => {
  const place = rule.file === null ? "" : ` (${describePlace({ file: rule.file, line: rule.line ?? undefined })})`
  const rows: ReadonlyArray<readonly [string, string | null | undefined]> = [
    ["source", rule.source + place],
    ["key", rule.key],
    ["command", rule.command],
    ["flags", rule.flags?.join(" ")],
    ["in", rule.in],
    ["reason", rule.reason],
    ["safer", rule.safer],
    ...rule.match.map((example, at) => [at === 0 ? "matches" : "", example] as const),
    ...rule.no_match.map((example, at) => [at === 0 ? "but not" : "", example] as const)
  ]
  const shown = rows.flatMap(([name, text]) => (text ? [[name, visible(text)]] : []))
  return [`${rule.id} (${rule.verdict})`, ...columns(shown, "  ")].join("\n")
}

const asTable = (found: ReadonlyArray<Listed>): string =>
  columns([
    ["RULE", "VERDICT", "SOURCE", "KEY"],
    ...found.map(({ id, verdict, source, key }) => [id, verdict, source, key])
  ]).join("\n")

export const rules: CliCommand = defineCommand(
  { json, search: optionalOperand("TEXT") },
  {
    name: "rules",
    summary: "List the rules with their source, or show those whose id or key holds the text.",
    details: [
      "The built-in rules come first, then the administrator's, the profile's and this project's.",
      "A `guard` rule blocks inside a supervised gateway, and asks elsewhere."
    ].join("\n"),
    examples: ["hermes approvals rules", "hermes approvals rules git.force-push"],
    run: ({ json: asJson, search }) =>
      Effect.gen(function* () {
        const { redact } = yield* availableResolution
        const added = yield* ownRulesOf((yield* currentRules).rules)
        const text = search?.toLowerCase() ?? ""
        const found = [...ruleBook.map(builtIn), ...added.map((rule) => own(rule, redact))].filter(
          ({ id, key, other_keys }) => [id, key, ...other_keys].some((name) => name.toLowerCase().includes(text))
        )
        if (found.length === 0)
          return yield* new UsageError({
            message: `No rule's id or key holds '${search}'. \`hermes approvals rules\` lists them.`
          })
        yield* asJson ? printJson(found) : print(search === undefined ? asTable(found) : found.map(inFull).join("\n\n"))
        return 0
      }).pipe(
        withProfile(),
        Effect.catchTag("PolicyUnavailable", ({ message }) => Effect.as(complain(message), 125))
      )
  }
)
