/** `doctor`'s lines on the policy files that no command has had a reason to open. */

import * as Effect from "effect/Effect"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import { describeProblem } from "../../domain/config/files/Problem.js"
import { misnamedFiles } from "../../domain/config/misnamed.js"
import { sharedFiles, toSharedList, webRules } from "../../domain/web/WebPolicy.js"
import { readFile } from "../../layers/os/readFile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { HostDisk } from "../../services/files/Disk.js"
import { Launch } from "../../services/Launch.js"

const filesIn = (directory: string): Effect.Effect<Array<string>, never, HostDisk> =>
  Effect.flatMap(HostDisk, ({ entries }) => entries(directory)).pipe(
    Effect.map((found) => found.filter(({ isDirectory }) => !isDirectory).map(({ name }) => name))
  )

export const fileChecks: Effect.Effect<Array<Check>, never, ProfileConfig | HostDisk | Launch> = Effect.gen(
  function* () {
    const { profile, resolution: current } = yield* ProfileConfig
    const [resolution, { host }] = [yield* current, yield* Launch]
    const lists = sharedFiles(resolution, profile.directory, host.home).map((path) =>
      toSharedList(path, readFile(path))
    )
    const { fault, warnings } = webRules(resolution, lists)
    const misnamed = misnamedFiles(profile.directory, yield* filesIn(profile.directory), false).filter(
      ({ file }) => !resolution.problems.some((problem) => problem.file === file)
    )
    return [
      ...checks("config", "warning", misnamed.map(describeProblem)),
      ...checks("config", "warning", warnings),
      ...checks(
        "config",
        "broken",
        fault === undefined ? [] : [`Web access is off until this blocklist is fixed: ${fault}`]
      )
    ].map((check) => ({ ...check, message: resolution.redact(check.message) }))
  }
)
