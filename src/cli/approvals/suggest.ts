import * as Effect from "effect/Effect"
import type { Proposal } from "../../domain/approvals/proposals.js"
import { proposalsFrom } from "../../domain/approvals/proposals.js"
import { redactCommand } from "../../domain/config/secrets/redact.js"
import { shellContextOf } from "../../domain/policy/judge.js"
import { visible } from "../../domain/text/visible.js"
import { addToAllowlist } from "../../programs/approvals/addToAllowlist.js"
import { currentRules } from "../../programs/approvals/makeJudge.js"
import { readHistory } from "../../programs/approvals/readHistory.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, valued } from "../core/CliCommand.js"
import { print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

const count = (flag: string, text: string | undefined, otherwise: number): Effect.Effect<number, UsageError> =>
  text === undefined || /^\d{1,9}$/.test(text)
    ? Effect.succeed(Number(text ?? otherwise))
    : new UsageError({ message: `${flag} must be a whole number, 0 or more.` })

const picked = (picks: string, proposals: ReadonlyArray<Proposal>): Effect.Effect<Array<string>, UsageError> =>
  Effect.forEach(new Set(picks.split(",").map((pick) => pick.trim())), (pick) => {
    const proposal = /^\d+$/.test(pick) ? proposals[Number(pick) - 1] : undefined
    const range =
      proposals.length === 0 ? "There are none." : `Use numbers from 1 to ${proposals.length}, as in --apply 1,3.`
    return proposal === undefined
      ? new UsageError({ message: `--apply: '${pick}' is not a proposal. ${range} Nothing was changed.` })
      : Effect.succeed(proposal.pattern)
  })

const listing = (proposals: ReadonlyArray<Proposal>, days: number, least: number): string => {
  const period = days === 0 ? "all time" : `last ${days} days`
  if (proposals.length === 0)
    return `Nothing to propose: no safe pattern was approved ${least} or more times (${period}).`
  return [
    `Proposed command_allowlist additions (from approval history, ${period}):`,
    "",
    ...proposals.flatMap(({ pattern, kind, count: times, examples }, index) => [
      `  ${index + 1}. ${pattern}    — approved ${times}x${kind === "class" ? " (class key)" : ""}`,
      ...examples.map((example) => `       e.g. ${visible(example)}`)
    ]),
    "",
    "Nothing was changed. Add some with `hermes approvals suggest --apply 1,3`, and the same other flags."
  ].join("\n")
}

export const suggest: CliCommand = defineCommand(
  {
    json,
    apply: valued("apply", "N[,M…]", "Add these proposals to command_allowlist."),
    days: valued("days", "N", "Look this far back. Default: 90. 0 means all."),
    least: valued("min-count", "N", "Propose what was approved this often. Default: 2."),
    limit: valued("limit", "N", "Show this many. Default: 20. 0 means all."),
    db: valued("db", "PATH", "Read this session database. Default: the profile's state.db.")
  },
  {
    name: "suggest",
    summary: "Propose allowlist entries from the commands that you approved.",
    details:
      "It changes nothing without --apply, and never proposes a destructive class, however often it was approved.",
    examples: ["hermes approvals suggest", "hermes approvals suggest --apply 1,3"],
    run: (input) =>
      Effect.gen(function* () {
        const days = yield* count("--days", input.days, 90)
        const least = yield* count("--min-count", input.least, 2)
        const limit = yield* count("--limit", input.limit, 20)
        const { rules, place } = yield* currentRules
        const [policy, around] = [rules.approvals, shellContextOf(rules, place)]
        const { redact, settings } = yield* availableResolution
        const { db, commands } = yield* readHistory({ days, db: input.db })
        // Those commands ran in other shells, whose variables are not known.
        const proposals = proposalsFrom(commands, policy, { ...around, complete: false }, (text) =>
          redactCommand(redact(text))
        )
          .filter((proposal) => proposal.count >= least)
          .slice(0, limit || undefined)
        if (input.apply === undefined) {
          const numbered = proposals.map((proposal, index) => ({ n: index + 1, ...proposal }))
          yield* input.json ? printJson({ db, days, proposals: numbered }) : print(listing(proposals, days, least))
          return 0
        }
        const applied = yield* picked(input.apply, proposals)
        yield* addToAllowlist(applied)
        yield* input.json
          ? printJson({ applied, allowlist_size: new Set([...settings.command_allowlist, ...applied]).size })
          : print(["Added to command_allowlist:", ...applied.map((pattern) => `  ${pattern}`)].join("\n"))
        return 0
      }).pipe(withProfile())
  }
)
