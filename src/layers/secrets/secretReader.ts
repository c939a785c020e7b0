/** One profile's answers from its secret managers. They are kept in memory alone. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Equal from "effect/Equal"
import { dotenvFormat, toSourceFile } from "../../domain/config/files/SourceFile.js"
import type { Resolution } from "../../domain/config/resolve.js"
import type { Fetched, FetchedSecrets } from "../../domain/config/secrets/fetched.js"
import { enabledManagers, secretManagers } from "../../domain/config/secrets/managers/kinds.js"
import { insideManager } from "../../domain/config/secrets/managers/SecretManager.js"
import type { ManagerSource } from "../../domain/config/secrets/variables.js"
import type { Profile } from "../../domain/host/Profile.js"
import type { Launch } from "../../services/Launch.js"
import { readFile } from "../os/readFile.js"

/** From the resolution without them. The same object while nothing changes, and none where no manager is enabled. */
export type ReadSecrets = (own: Resolution) => Effect.Effect<FetchedSecrets | undefined>

/** One command reads its policy several times. */
const leastSeconds = 1

const retrySeconds = 30

interface Kept {
  /** What the manager was asked, and with which environment. */
  readonly question: string
  readonly answer: Fetched
  readonly at: number
}

const isSame = (left: Fetched, right: Fetched): boolean =>
  left.failures.join() === right.failures.join() &&
  left.values.size === right.values.size &&
  [...left.values].every(([name, value]) => Equal.equals(value, right.values.get(name)))

const variablesIn = (path: string): Map<string, string> =>
  new Map(toSourceFile(dotenvFormat, path, readFile(path)).content.entries.map(({ name, value }) => [name, value]))

export const secretReader = (profile: Profile, { environment }: Launch["Type"]): ReadSecrets => {
  const kept = new Map<ManagerSource, Kept>()
  const lock = Effect.unsafeMakeSemaphore(1)
  let last: { readonly own: Resolution; readonly fetched: FetchedSecrets } | undefined

  const isFresh = ({ answer, at }: Kept, { settings }: Resolution): boolean => {
    const lifetime = settings[`${answer.source}.cache_ttl_seconds`]
    const seconds = Math.max(leastSeconds, answer.failures.length > 0 ? Math.min(lifetime, retrySeconds) : lifetime)
    return Math.abs(Date.now() - at) < seconds * 1000
  }

  const answerOf = (source: ManagerSource, own: Resolution): Effect.Effect<Fetched> =>
    Effect.gen(function* () {
      const manager = secretManagers[source]
      const fromFile = manager.envFile ? variablesIn(`${profile.directory}/${manager.envFile}`) : new Map()
      const queries = manager.queries(own, fromFile)
      const question = JSON.stringify(queries.map(Either.merge))
      const earlier = kept.get(source)
      if (earlier?.question === question && isFresh(earlier, own)) return earlier.answer
      const { askManager } = yield* Effect.promise(() => import("./askManager.js"))
      const latest = yield* askManager(source, queries, profile)
      const answer = earlier !== undefined && isSame(earlier.answer, latest) ? earlier.answer : latest
      kept.set(source, { question, answer, at: Date.now() })
      return answer
    })

  const refresh = (own: Resolution, sources: ReadonlyArray<ManagerSource>): Effect.Effect<FetchedSecrets> =>
    Effect.gen(function* () {
      for (const source of kept.keys()) if (!sources.includes(source)) kept.delete(source)
      const answers = yield* Effect.forEach(sources, (source) => answerOf(source, own), { concurrency: "unbounded" })
      if (last?.own !== own || answers.some((answer, at) => answer !== last?.fetched.answers[at]))
        last = { own, fetched: { answers, settings: own.settings, profile: profile.name } }
      return last.fetched
    }).pipe(lock.withPermits(1))

  let withoutManagers: Resolution | undefined
  const none = Effect.succeed(undefined)
  const read: ReadSecrets = (own) =>
    Effect.suspend(() => {
      withoutManagers = undefined
      // A policy that cannot be read starts no process. What is known stays redacted.
      if (own.problems.length > 0) return Effect.succeed(last?.fetched)
      if (last?.own === own && [...kept.values()].every((each) => isFresh(each, own)))
        return Effect.succeed(last.fetched)
      const sources = environment[insideManager] === undefined ? enabledManagers(own.settings) : []
      if (sources.length > 0) return refresh(own, sources)
      kept.clear()
      last = undefined
      withoutManagers = own
      return none
    })
  return (own) => (own === withoutManagers ? none : read(own))
}
