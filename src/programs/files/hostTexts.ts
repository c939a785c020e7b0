/** Text files of the host that go into a prompt, read under the path policy. */

import * as Effect from "effect/Effect"
import type { FileFailed } from "../../domain/files/errors.js"
import { failedWith, unreadable } from "../../domain/files/errors.js"
import type { FilePolicy } from "../../domain/files/FilePolicy.js"
import { judgePath } from "../../domain/files/judgePath.js"
import { landmarksOf } from "../../domain/files/protectedPlaces.js"
import type { Found } from "../../domain/files/Survey.js"
import { describeLoss, toTextFile } from "../../domain/files/TextFile.js"
import { splitHome } from "../../domain/host/Profile.js"
import { instructionFilesOf } from "../../domain/shell/Protection.js"
import { isInside } from "../../domain/text/paths.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { HostDisk } from "../../services/files/Disk.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { bytesOf } from "./bytesOf.js"

export type HostTextServices = HostDisk | TerminalScope | ProfileConfig

export interface HostText extends Found {
  /** Why it may not be read: it is protected, say, or does not really live `within` that directory. */
  readonly refusal: (within?: string) => FileFailed | undefined
  /** It fails with the refusal, if there is one. */
  readonly read: (within?: string) => Effect.Effect<string, FileFailed>
}

const maxBytes: number = 1024 * 1024

/** A broken profile still reads its own files, and the places that are protected everywhere stay so. */
const pathPolicy: Effect.Effect<FilePolicy, never, TerminalScope | ProfileConfig> = TerminalScope.pipe(
  Effect.flatMap(({ policy }) => Effect.map(policy, ({ files }) => files)),
  Effect.catchTag("PolicyUnavailable", () =>
    Effect.gen(function* () {
      const { profile, resolution } = yield* ProfileConfig
      const { managed, settings } = yield* resolution
      return {
        ...{ profile: profile.directory, root: splitHome(profile.directory).root, managed: managed.directory },
        ...{
          homes: [],
          logins: [],
          agentSettings: [],
          safeRoots: [],
          allowedDirectories: [],
          strict: true,
          recentSeconds: 0
        },
        instructions: instructionFilesOf(settings),
        credentialFiles: settings["terminal.credential_files"]
      }
    })
  )
)

/** One for each path, in order. */
export const hostTexts = Effect.fnUntraced(function* (
  paths: ReadonlyArray<string>
): Effect.fn.Return<Array<HostText>, FileFailed, HostTextServices> {
  if (paths.length === 0) return []
  const [disk, policy] = [yield* HostDisk, yield* pathPolicy]
  const survey = yield* disk.survey(paths, landmarksOf(policy))
  const refusal = (file: Found, within = "/"): FileFailed | undefined => {
    if (judgePath("read", file, survey.site, policy).verdict !== "allow")
      return failedWith(file.path, "is, or leads to, a protected file.")
    if (!isInside(file.real, within)) return failedWith(file.path, "leads out of its directory.")
    return file.size > maxBytes ? failedWith(file.path, "is larger than 1 MiB.") : unreadable(file)
  }
  const read = (file: Found, within?: string): Effect.Effect<string, FileFailed> =>
    Effect.gen(function* () {
      const fault = refusal(file, within)
      if (fault !== undefined) return yield* fault
      const found = toTextFile(yield* bytesOf(disk.read(file)))
      if (found?.isLossy === false) return found.text
      return yield* failedWith(file.path, found ? describeLoss(found) : "is not text.")
    })
  return survey.found.map((file) => ({
    ...file,
    refusal: (within) => refusal(file, within),
    read: (within) => read(file, within)
  }))
})

export const hostText = (path: string): Effect.Effect<HostText, FileFailed, HostTextServices> =>
  Effect.map(hostTexts([path]), ([file]) => file as HostText)

/** The words of a failure, without the path of the host. */
export const withoutPath = ({ message, path }: FileFailed): string => message.replace(`'${path}'`, "it")
