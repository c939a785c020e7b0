import { booleanOf } from "../config/files/ConfigNode.js"
import { isPinned } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"
import type { SettingKey } from "../config/settings.js"
import { fixedAgentSettings } from "../host/agentSettingsPlaces.js"
import { kubeconfigsOf } from "../sandbox/kubernetes/kubernetesClient.js"
import type { InstructionFiles } from "../shell/Protection.js"
import { instructionFilesOf } from "../shell/Protection.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { workingDirectory } from "../terminal/PolicyInput.js"
import { resolvePath } from "../text/paths.js"

/** Which paths one profile may read, write and deliver. All its paths are absolute. */
export interface FilePolicy {
  /** The profile's own directory, the root of all profiles, and the managed directory. */
  readonly profile: string
  readonly root: string
  readonly managed: string
  /** The homes that this process knows of. */
  readonly homes: ReadonlyArray<string>
  /** `terminal.credential_files`. Commands may use them, and no file tool may. */
  readonly credentialFiles: ReadonlyArray<string>
  /** The files with a backend's login that are not known by their names alone. */
  readonly logins: ReadonlyArray<string>
  /** Other agents' settings that are not known by their names alone. */
  readonly agentSettings: ReadonlyArray<string>
  readonly instructions: InstructionFiles
  /** `HERMES_WRITE_SAFE_ROOT`. Empty means anywhere. */
  readonly safeRoots: ReadonlyArray<string>
  readonly strict: boolean
  /** Deliverable at any age, also below a system directory. */
  readonly allowedDirectories: ReadonlyArray<string>
  /** How new any other file must be in strict mode. 0 means that none is delivered. */
  readonly recentSeconds: number
}

const flagOf = (text: string): boolean | undefined => (text === "1" || text === "0" ? text === "1" : booleanOf(text))

export const filePolicy = (input: PolicyInput): FilePolicy => {
  const { resolution, host, profile } = input
  const { settings, variables, managed } = resolution
  const isManaged = (name: string): boolean => variables.get(name)?.source === "managed"
  /** A setting and its variable both count, unless only one of them is pinned. */
  const both = <A>(key: SettingKey, setting: A, name: string, parse: (text: string) => A): Array<A> => {
    const text = variableText(variables, name)?.trim()
    return [
      ...(isManaged(name) && !isPinned(resolution, key) ? [] : [setting]),
      ...(text === undefined || (isPinned(resolution, key) && !isManaged(name)) ? [] : [parse(text)])
    ]
  }
  const paths = (texts: ReadonlyArray<string>, pinned: boolean): Array<string> =>
    texts
      .map((text) => text.trim())
      .filter((text) => text !== "")
      .map((text) =>
        resolvePath(
          text,
          pinned
            ? { cwd: managed.directory, home: host.accountHome }
            : { cwd: workingDirectory(input), home: host.home }
        )
      )
  const [dirs, dirsVariable] = ["gateway.media_delivery_allow_dirs", "HERMES_MEDIA_ALLOW_DIRS"] as const
  const [trust, seconds] = ["gateway.trust_recent_files", "gateway.trust_recent_files_seconds"] as const
  const trustsRecent = both(trust, settings[trust], "HERMES_MEDIA_TRUST_RECENT_FILES", (text) => flagOf(text) === true)
  const windows = both(seconds, settings[seconds], "HERMES_MEDIA_TRUST_RECENT_SECONDS", (text) =>
    text === "" ? undefined : Math.max(0, Number(text) || 0)
  ).filter((window) => window !== undefined)
  // What cannot be read as "no" means yes, since the other mistake would deliver more.
  const strict = both(
    "gateway.strict",
    settings["gateway.strict"],
    "HERMES_MEDIA_DELIVERY_STRICT",
    (text) => text !== "" && flagOf(text) !== false
  )
  return {
    profile: profile.directory,
    root: host.root,
    managed: managed.directory,
    homes: [...new Set([host.home, host.accountHome, `${profile.directory}/home`])].filter((home) =>
      home.startsWith("/")
    ),
    credentialFiles: settings["terminal.credential_files"].map((path) =>
      resolvePath(path, { cwd: "/", home: "/" }).slice(1)
    ),
    logins: kubeconfigsOf(input),
    agentSettings: fixedAgentSettings((name) => variableText(variables, name)),
    instructions: instructionFilesOf(settings),
    safeRoots: paths(
      variableText(variables, "HERMES_WRITE_SAFE_ROOT")?.split(":") ?? [],
      isManaged("HERMES_WRITE_SAFE_ROOT")
    ),
    strict: strict.includes(true),
    allowedDirectories: paths(
      both(dirs, settings[dirs], dirsVariable, (text) => [text])
        .flat()
        .flatMap((text) => text.split(/[:,]/))
        .filter((text) => /^\s*[/~]/.test(text)),
      isPinned(resolution, dirs) || isManaged(dirsVariable)
    ),
    recentSeconds: trustsRecent.includes(false) ? 0 : windows.length === 0 ? 600 : Math.min(...windows)
  }
}
