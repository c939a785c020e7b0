/** The places that file tools and delivery keep away from. Each name covers all that lies below it. */

import {
  agentExtensions,
  agentSettings,
  homeAgentSettings,
  instructionFiles,
  startupFiles
} from "../host/agentFiles.js"
import { homeSecrets, profileSecrets, skillSecrets, systemSecrets } from "../host/secretFiles.js"
import { keptWith } from "../text/keptWith.js"
import type { FilePolicy } from "./FilePolicy.js"
import type { KnownPlaces } from "./Survey.js"

const list = (names: string): ReadonlyArray<string> => names.trim().split(/\s+/)

const withSidecars = (database: string): string => `${database} ${database}-wal ${database}-shm ${database}-journal`

/** Below any home. */
export const inHome = {
  secret: homeSecrets,
  unwritable: list(".docker .config/gh"),
  undeliverable: list(".docker .config .gcloud"),
  startup: startupFiles,
  /** Dotfile managers make these links, and a write to the target is a write to them. */
  agentFiles: [
    ...agentSettings,
    ...homeAgentSettings,
    ...agentExtensions,
    ...instructionFiles.filter((name) => name.startsWith(".claude/")),
    ...list(".claude/CLAUDE.md .codex/AGENTS.md .gemini/GEMINI.md")
  ].map((name) => name.replace(/\/$/, ""))
}

/** Below any profile. `config.yaml` may hold keys. */
export const inProfile = {
  secret: [
    ...profileSecrets,
    ...skillSecrets,
    ...list(`config.yaml auth.lock runtime sessions ${withSidecars("state.db")} ${withSidecars("kanban.db")}
      ${withSidecars("conversations.db")}`)
  ],
  unwritable: list(
    "active_profile gateway.pid gateway.lock gateway_state.json hooks agent-hooks plugins sdks logs shell-hooks-allowlist.json"
  ),
  needsApproval: list("SOUL.md cron scripts skills distribution.yaml"),
  /** What the default profile keeps in the root, beside things that all profiles share. */
  own: list("cache logs memories cron scripts home sandboxes workspace SOUL.md"),
  /** Deliverable at any age. */
  caches:
    list(`cache/images cache/audio cache/videos cache/documents cache/screenshots image_cache audio_cache video_cache
    document_cache browser_screenshots`)
}

export const inSystem = {
  secret: [...systemSecrets, ...list("/etc/sudoers /etc/sudoers.d /etc/hermes /proc /sys")],
  unwritable: list("/etc/passwd /etc/group /etc/systemd /dev"),
  undeliverable: list("/etc /proc /sys /dev /root /boot /var/log /var/lib /var/run /run")
}

/** Below those, and no part of the system: where a desktop mounts a disk, and scratch space in memory. */
export const notSystem: ReadonlyArray<string> = list("/run/media /var/run/media /dev/shm")

/** `.config/gh` lives elsewhere when `.config` does. */
const withParents = (names: ReadonlyArray<string>): Array<string> => [
  ...new Set(names.flatMap((name) => name.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"))))
]

const inHomes: ReadonlyArray<string> = withParents([...Object.values(inHome).flat(), ".ssh/*", ".aws/*", ".kube/*"])

const inProfiles: ReadonlyArray<string> = withParents([
  ...inProfile.secret,
  ...inProfile.unwritable,
  ...inProfile.needsApproval,
  "mcp-tokens/*"
])

export const landmarksOf: (policy: FilePolicy) => KnownPlaces = keptWith((policy) => ({
  absolute: [
    ...new Set([
      ...Object.values(inSystem).flat(),
      ...["", "/config.yaml", "/.env"].map((name) => policy.managed + name),
      ...policy.logins,
      ...policy.agentSettings,
      ...policy.safeRoots,
      ...policy.allowedDirectories,
      policy.profile,
      ...inProfile.caches.map((cache) => `${policy.profile}/${cache}`)
    ])
  ],
  homes: policy.homes,
  inHomes,
  root: policy.root,
  inProfiles: [...new Set([...inProfiles, ...withParents(policy.credentialFiles)])]
}))
