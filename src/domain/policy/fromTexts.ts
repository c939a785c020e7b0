/** A profile that exists only as text, resolved as one on disk is. For tests of a policy, and the in-memory layer. */
import type { ConfigFiles, FileRead } from "../config/files/SourceFile.js"
import { dotenvFormat, toSourceFile, yamlFormat } from "../config/files/SourceFile.js"
import type { Managed } from "../config/Managed.js"
import { readManaged } from "../config/Managed.js"
import { resolve } from "../config/resolve.js"
import type { Host } from "../host/Host.js"
import { filesOf, profileAt } from "../host/Profile.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"

/** What a directory's `config.yaml` and `.env` hold. */
export interface Texts {
  readonly config?: string | undefined
  readonly env?: string | undefined
}

export const imaginedHost: Host = {
  cwd: "/home/user/project",
  home: "/home/user",
  accountHome: "/home/user",
  uid: 1000,
  gid: 1000,
  pid: 4100,
  program: "hermes",
  supervised: false,
  root: "/home/user/.hermes"
}

export const imaginedEnvironment: Readonly<Record<string, string>> = {
  HOME: imaginedHost.home,
  PATH: "/usr/bin:/bin",
  USER: "user"
}

const asRead = (text: string | undefined): FileRead =>
  text === undefined ? { state: "absent" } : { state: "read", bytes: new TextEncoder().encode(text) }

const filesFrom = (directory: string, { config, env }: Texts): ConfigFiles => ({
  config: toSourceFile(yamlFormat, filesOf(directory).config, asRead(config)),
  env: toSourceFile(dotenvFormat, filesOf(directory).env, asRead(env))
})

/** It is enforced, so that a mistake in it fails a test and is not ignored. */
export const managedFrom = (texts: Texts | undefined): Managed =>
  readManaged(
    { directory: "/etc/hermes", exists: texts !== undefined, enforce: texts !== undefined, warnings: [] },
    filesFrom("/etc/hermes", texts ?? {})
  )

export const inputFrom = (name: string, texts: Texts, managed: Managed): PolicyInput => {
  const profile = profileAt(imaginedHost.root, name)
  const launch = { project: undefined, overlay: [], flags: [] }
  const resolution = resolve({
    files: filesFrom(profile.directory, texts),
    managed,
    environment: imaginedEnvironment,
    launch
  })
  return { resolution, profile, host: imaginedHost, isLaunchProfile: true }
}
