import * as Effect from "effect/Effect"
import type { WebAction } from "../../domain/guard/ToolCall.js"
import type { Place } from "../../domain/policy/Action.js"
import type { Judgement, Rules } from "../../domain/policy/judge.js"
import { judge, noApprovals } from "../../domain/policy/judge.js"
import { withoutSecrets } from "../../domain/web/withoutSecrets.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { WebClient } from "../../services/web/WebClient.js"

/** The verdict on what one of the agent's own tools would send. */
export const judgeWeb = Effect.fnUntraced(function* (
  tool: string,
  { kind, text }: WebAction,
  rules: Rules,
  place: Place
) {
  const client = yield* WebClient
  const [web, { redact }] = [yield* client.policy, yield* (yield* ProfileConfig).resolution]
  const command = `${tool} ${withoutSecrets(text, redact)}`
  const judged = (addresses?: ReadonlyArray<string>): Judgement =>
    judge(
      { kind: "connection", command, to: { text, isQuery: kind !== "url", addresses } },
      { ...rules, web },
      place,
      noApprovals
    )
  const byName = judged()
  if (kind !== "url" || byName.verdict === "block") return byName
  const addresses = yield* client.resolve(text)
  // A name that this machine cannot resolve leads nowhere from here. The program's proxy or vendor may know it.
  return addresses.length === 0 ? byName : judged(addresses)
})
