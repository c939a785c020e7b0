import type * as Sdk from "@daytonaio/sdk"
import * as Redacted from "effect/Redacted"
import type { DaytonaCredentials, DaytonaSpec } from "../../../domain/sandbox/daytona/DaytonaSpec.js"
import { messageOf } from "../../os/systemError.js"
import { requestSeconds } from "../hosted/Account.js"
import { Refusal } from "../relay/Link.js"

/**
 * The SDK's constructor fills each missing option from `process.env` and the working directory's `.env`, which are not
 * this profile's. So it is given every option. Tracing has none that turns it off, so for that one synchronous call it
 * sees an environment that does.
 */
export const makeClient = (
  { Daytona }: typeof Sdk,
  { address, target }: DaytonaSpec,
  credentials: Redacted.Redacted<DaytonaCredentials>
): Sdk.Daytona => {
  const { env } = process
  process.env = { DAYTONA_OTEL_ENABLED: "false", DAYTONA_EXPERIMENTAL_OTEL_ENABLED: "false" }
  try {
    const client = new Daytona({
      ...Redacted.value(credentials),
      apiUrl: address,
      target: target ?? "unset",
      requestTimeoutMs: requestSeconds * 1000,
      // The alternative is a socket that stays open and reconnects for ever.
      useDeprecatedPolling: true
    })
    // With no target, the organization's default region applies.
    return Object.assign(client, { target })
  } finally {
    process.env = env
  }
}

/** Turns the SDK's errors into ours. A status in `harmless` counts as done. */
export const answered = async <A>(request: Promise<A>, ...harmless: ReadonlyArray<number>): Promise<A | undefined> => {
  try {
    return await request
  } catch (error) {
    const { statusCode } = error as Partial<Sdk.DaytonaError>
    // After its first sentence, a timeout's message is advice for programmers.
    if (statusCode === undefined) throw new Error(messageOf(error).split(". ")[0])
    if (harmless.includes(statusCode)) return undefined
    // The SDK makes this of the body of a refusal that it asked for as a stream.
    throw new Refusal(statusCode, messageOf(error).replace("[object Object]", `status ${statusCode}`))
  }
}
