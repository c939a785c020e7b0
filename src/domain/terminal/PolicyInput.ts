import * as Either from "effect/Either"
import { placeOf } from "../config/ConfigLayer.js"
import type { Problem } from "../config/files/Problem.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import type { SettingKey } from "../config/settings.js"
import type { Host } from "../host/Host.js"
import type { Profile } from "../host/Profile.js"
import { resolvePath } from "../text/paths.js"

/** All that a policy is made from. */
export interface PolicyInput {
  readonly resolution: Resolution
  readonly profile: Profile
  readonly host: Host
  readonly isLaunchProfile: boolean
  /** This process runs in a container, and the profile has a `home/` folder. */
  readonly hasContainerHome?: boolean
  /** Whether anything is at a path of the host. Absent means that this cannot be known. */
  readonly exists?: (path: string) => boolean
}

export type Built<A> = Either.Either<A, Problem>

export const problemWith = ({ resolution }: PolicyInput, key: SettingKey, message: string): Built<never> =>
  Either.left({ ...placeOf(resolution.leaves.get(key)?.winner ?? { source: "default" }), message })

/** Only the launch profile knows where the process was started. The others start at home. */
export const workingDirectory = ({ host, isLaunchProfile }: PolicyInput): string =>
  isLaunchProfile ? host.cwd : host.home

/** A path on the host. A pinned one must not move with the user's `HOME` or working directory. */
export const hostPath = (input: PolicyInput, key: SettingKey, path: string): string =>
  resolvePath(
    path,
    isPinned(input.resolution, key)
      ? { cwd: input.resolution.managed.directory, home: input.host.accountHome }
      : { cwd: workingDirectory(input), home: input.host.home }
  )

/** What a sandbox may write where no directory is named. A service has no project, and must not get the home for one. */
export const defaultProject = ({ host, profile, isLaunchProfile }: PolicyInput): string =>
  isLaunchProfile && host.isService !== true ? host.cwd : `${profile.directory}/workspace`

/** `terminal.cwd` as a path on the host. `unnamed` stands for its placeholders. */
export const hostCwd = (input: PolicyInput, unnamed: string = defaultProject(input)): string => {
  const cwd = input.resolution.settings["terminal.cwd"]
  return /^(\.|auto|cwd)$/.test(cwd) ? unnamed : hostPath(input, "terminal.cwd", cwd)
}
