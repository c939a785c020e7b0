import * as Effect from "effect/Effect"
import type { ManagerStatus } from "../../domain/config/secrets/managers/status.js"
import { managerStatuses } from "../../domain/config/secrets/managers/status.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { columns, print, printJson } from "../core/output.js"

/** A failure's cause is on stderr already, as it is for every command. */
const rowsOf = ({ name, state, supplies, skipped }: ManagerStatus): Array<Array<string>> => [
  [name, state, supplies.join(", ") || (state === "off" ? "" : "no secrets")],
  ...skipped.map((each) => ["", "", `${each.name} is not used: ${each.reason}.`])
]

const noneEnabled = "No secret manager is enabled. Set secrets.NAME.enabled to true for one of these."

export const runStatus = (asJson: boolean): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const statuses = managerStatuses(yield* withProfile()(availableResolution))
    const advice = statuses.every(({ state }) => state === "off") ? [noneEnabled] : []
    yield* asJson ? printJson(statuses) : print([...columns(statuses.flatMap(rowsOf)), ...advice].join("\n"))
    return statuses.some(({ state }) => state === "failed") ? 1 : 0
  })
