import * as Effect from "effect/Effect"
import type { ModelFailed } from "../../domain/agent/Message.js"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"
import { resolveOtherModel } from "../../domain/agent/resolveModel.js"
import { isPinned } from "../../domain/config/resolve.js"
import type { CronFailed } from "../../domain/cron/CronFailed.js"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import type { Job } from "../../domain/cron/Job.js"
import { textOf } from "../../domain/cron/Job.js"
import { commandFor } from "../../domain/host/Profile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { currentModel } from "../agent/runTurn.js"

/** The job's own, else that of `cron.model`, else the profile's. A pin beats them all, and a job never picks an address. */
export const jobModel = Effect.fnUntraced(function* ({
  id,
  fields
}: Job): Effect.fn.Return<ModelSpec, CronFailed | ModelFailed, ProfileConfig> {
  const resolution = yield* (yield* ProfileConfig).resolution
  const wanted = (field: string, key: "cron.model" | "cron.model_provider"): string | undefined =>
    (isPinned(resolution, key) ? undefined : textOf(fields[field])) ?? resolution.settings[key]
  const isFree = !isPinned(resolution, "model.default") || isPinned(resolution, "cron.model")
  const [model, provider] = [
    isFree ? wanted("model", "cron.model") : undefined,
    wanted("provider", "cron.model_provider")
  ]
  const isOwn = provider !== resolution.settings["cron.model_provider"]
  const source = isOwn
    ? `\`provider\` of the job (${commandFor((yield* ProfileConfig).profile.name)} cron edit ${id} --provider)`
    : "cron.model_provider"
  const other = yield* Effect.mapError(resolveOtherModel(resolution, source, model, provider), ({ message }) =>
    cronFailed("invalid", message)
  )
  const spec = other ?? (yield* currentModel)
  const hasPinnedServer = ["model.provider", "model.base_url"].some((key) => isPinned(resolution, key))
  if (provider && hasPinnedServer && !isPinned(resolution, "cron.model_provider"))
    if (spec.baseUrl !== (yield* currentModel).baseUrl)
      return yield* cronFailed(
        "not allowed",
        "The job names another provider than the one that your administrator pins. Clear it."
      )
  const address = textOf(fields.base_url)?.replace(/\/+$/, "")
  if (address !== undefined && address !== spec.baseUrl)
    return yield* cronFailed(
      "invalid",
      "A job's own `base_url` is not supported. Put the server under `providers`, and name that."
    )
  return spec
})
