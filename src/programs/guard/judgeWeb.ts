import * as Effect from "effect/Effect"
import type { HookVerdict } from "../../domain/guard/hookVerdicts.js"
import type { WebAction } from "../../domain/guard/ToolCall.js"
import { UrlRefused } from "../../domain/web/errors.js"
import { withoutSecrets } from "../../domain/web/withoutSecrets.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { WebClient } from "../../services/web/WebClient.js"

/** The web policy's ruling on what one of the agent's own tools would send. */
export const judgeWeb = (
  tool: string,
  { kind, text }: WebAction,
  cwd: string
): Effect.Effect<HookVerdict, never, ProfileConfig | WebClient> =>
  Effect.gen(function* () {
    const shown = withoutSecrets(text, (yield* (yield* ProfileConfig).resolution).redact)
    const refusal =
      kind === "url"
        ? yield* (yield* WebClient).judge(text)
        : shown === text
          ? undefined
          : new UrlRefused({
              rule: "web.secret",
              reason: "the text holds one of this profile's secrets. Leave it out."
            })
    const subject = { command: `${tool} ${shown}`, cwd }
    return refusal === undefined
      ? { ...subject, verdict: "allow", by: "rules", rules: [], reason: "" }
      : {
          ...subject,
          verdict: "block",
          by: "web",
          rules: [refusal.rule],
          source: refusal.source,
          reason: `BLOCKED by the web policy: ${refusal.reason}`
        }
  })
