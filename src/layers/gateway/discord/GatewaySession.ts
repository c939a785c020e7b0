/** What a Resume needs. It is kept on disk, so that after a restart Discord repeats what the inbox does not have. */
import { createHash } from "node:crypto"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import type { DiscordSpec } from "../../../domain/gateway/discord/DiscordSpec.js"
import type { Profile } from "../../../domain/host/Profile.js"
import { readJson } from "../../os/jsonFile.js"
import { makeDirectory } from "../../os/makeDirectory.js"
import { replaceFile, writing } from "../../os/replaceFile.js"

export interface Resumable {
  readonly id: string
  url: string
  /** The number of the last event that came. */
  received: number
  /** The numbers of those that the gateway has not stored yet, the lowest first. */
  readonly unstored: Set<number>
}

export interface GatewaySession {
  current: Resumable | undefined
  /** Gives the number up to which every event is stored. Only that may be acknowledged. */
  readonly save: Effect.Effect<number | null>
}

export const openGatewaySession = ({ directory }: Profile, { token, apiUrl }: DiscordSpec): GatewaySession => {
  const digest = createHash("sha256").update(`${apiUrl} ${token}`).digest("hex").slice(0, 16)
  const path = `${directory}/runtime/discord-${digest}.json`
  const { id, url, sequence } = readJson(path) ?? {}
  const isWhole = typeof id === "string" && typeof url === "string" && typeof sequence === "number"
  let saved = JSON.stringify(isWhole ? { id, url, sequence } : {})
  const session: GatewaySession = {
    current: isWhole ? { id, url, received: sequence, unstored: new Set() } : undefined,
    save: Effect.suspend(() => {
      const { current } = session
      const [first] = current?.unstored ?? []
      const sequence = first === undefined ? current?.received : first - 1
      const text = JSON.stringify({ id: current?.id, url: current?.url, sequence })
      const write = writing(path, () => makeDirectory(dirname(path), directory)).pipe(
        Effect.zipRight(replaceFile(path, `${text}\n`)),
        Effect.andThen(() => {
          saved = text
        })
      )
      // Without the file the bot still works, and only cannot resume after a restart.
      return Effect.as(text === saved ? Effect.void : Effect.ignore(write), sequence ?? null)
    })
  }
  return session
}
