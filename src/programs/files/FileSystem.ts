/** The host or the session's sandbox, under the path policy. Every use of a file comes through here. */

import * as Effect from "effect/Effect"
import { FileFailed, FileRefused, failedWith } from "../../domain/files/errors.js"
import type { Access, FileUse, PathVerdict } from "../../domain/files/judgePath.js"
import { judgeUse } from "../../domain/files/judgePath.js"
import { mountedAt } from "../../domain/files/mounts.js"
import { landmarksOf } from "../../domain/files/protectedPlaces.js"
import type { Found } from "../../domain/files/Survey.js"
import { blocked } from "../../domain/policy/judge.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { seesHostFiles } from "../../domain/sandbox/kinds.js"
import type { Disk } from "../../services/files/Disk.js"
import { HostDisk } from "../../services/files/Disk.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { admit, outcomeOf, recordJudgement } from "../approvals/makeGate.js"
import type { CommandError, CommandServices } from "../terminal/runCommand.js"
import { sessionPolicy } from "../terminal/sessionPolicy.js"
import type { SandboxDisk } from "./sandboxDisk.js"
import { sandboxDisk } from "./sandboxDisk.js"

export type FileError = FileRefused | FileFailed | CommandError

export type FileServices = CommandServices | HostDisk

export type FileEffect<A> = Effect.Effect<A, FileError, FileServices>

export interface FileSystem<D = Disk<CommandError>> {
  readonly disk: D
  readonly policy: TerminalPolicy
  readonly isHost: boolean
}

export const hostFileSystem = (policy: TerminalPolicy): FileEffect<FileSystem> =>
  Effect.map(HostDisk, (disk) => ({ disk, policy, isHost: true }))

export const sandboxFileSystem = (policy: TerminalPolicy): FileEffect<FileSystem<SandboxDisk>> =>
  Effect.map(sandboxDisk(policy), (disk) => ({ disk, policy, isHost: false }))

export const currentSandbox: FileEffect<FileSystem<SandboxDisk>> = Effect.flatMap(
  Effect.flatten(sessionPolicy),
  sandboxFileSystem
)

export interface Judged extends FileUse {
  readonly verdict: PathVerdict
}

const longestPath = 4096

/** Finds where each path lives, and judges it there. One that a container shares with the host is judged as both. */
export const judgeAll = (
  { disk, policy, isHost }: FileSystem,
  access: Access,
  paths: ReadonlyArray<string>
): FileEffect<Array<Judged>> =>
  Effect.gen(function* () {
    const odd = paths.find((path) => path === "" || path.length > longestPath || path.includes("\0"))
    if (odd !== undefined)
      return yield* failedWith(odd.slice(0, 100), "is no path: it is empty, too long or holds a NUL.")
    const landmarks = landmarksOf(policy.files)
    const { site, found } = yield* disk.survey(paths, landmarks)
    const shared = found.flatMap((each) => {
      const mounted = isHost || seesHostFiles(policy.backend) ? undefined : mountedAt(policy.sandbox, each.real)
      return mounted === undefined || mounted.isWorkspace ? [] : [{ each, hostPath: mounted.hostPath }]
    })
    const onHost =
      shared.length === 0
        ? undefined
        : yield* (yield* HostDisk).survey(
            shared.map(({ hostPath }) => hostPath),
            landmarks
          )
    return found.map((each) => {
      const twin = onHost?.found[shared.findIndex((entry) => entry.each === each)]
      const use = { access, found: each, site, shared: twin && onHost && { found: twin, site: onHost.site } }
      return { ...use, verdict: judgeUse(use, policy.files) }
    })
  })

export const judge = (side: FileSystem, access: Access, path: string): FileEffect<Judged> =>
  Effect.map(judgeAll(side, access, [path]), ([judged]) => judged as Judged)

/** Records a refusal that no approval can lift. */
export const refuse = (
  side: FileSystem,
  command: string,
  cwd: string,
  rule: string,
  reason: string
): FileEffect<never> =>
  Effect.gen(function* () {
    const backend = side.isHost ? "local" : side.policy.backend
    yield* recordJudgement(blocked({ command, backend, cwd }, "paths", { rule, reason }))
    return yield* new FileRefused({ path: command.slice(command.indexOf(" ") + 1), by: "paths", rule, reason })
  })

/** Acts on a verdict: refuses, asks or goes ahead, and records that and the outcome under the name of `tool`. */
export const whenAllowed = <A>(side: FileSystem, tool: string, judged: Judged, use: FileEffect<A>): FileEffect<A> =>
  Effect.gen(function* () {
    const { found, site } = judged
    const place = { on: side.isHost ? "host" : "sandbox", state: { cwd: site.cwd, exports: new Map() } } as const
    const action = { kind: "file", command: `${tool} ${found.real}`, use: judged } as const
    const close = yield* Effect.catchTag(
      admit(
        action,
        (yield* TerminalScope).policy.pipe(Effect.map((now) => ({ ...now, files: side.policy.files }))),
        place
      ),
      "CommandRefused",
      ({ reason, by = "error", rules }) =>
        new FileRefused({
          path: found.path,
          by,
          rule: rules?.[0],
          reason: by === "paths" ? reason : `'${found.path}' was not used. ${reason}`
        })
    )
    return yield* Effect.onExit(use, (exit) => close(outcomeOf(exit)))
  })

/** Why nothing can be written there, if nothing can. */
export const unwritable = ({ path, kind }: Found): FileFailed | undefined =>
  kind === "file" || kind === "missing"
    ? path.endsWith("/")
      ? new FileFailed({ path, fault: "directory", detail: "names a directory, not a file." })
      : undefined
    : new FileFailed({ path, fault: kind })
