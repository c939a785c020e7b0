/** The host or the session's sandbox, under the path policy. Every use of a file comes through here. */

import * as Effect from "effect/Effect"
import { describeDenial, FileFailed, FileRefused, failedWith } from "../../domain/files/errors.js"
import type { Access, PathVerdict } from "../../domain/files/judgePath.js"
import { judgePath, strictest } from "../../domain/files/judgePath.js"
import { mountedAt } from "../../domain/files/mounts.js"
import { landmarksOf } from "../../domain/files/protectedPlaces.js"
import { fileSubject, sparedInContainers } from "../../domain/files/questions.js"
import type { FileSystemLayout, Found } from "../../domain/files/Survey.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import type { Disk } from "../../services/files/Disk.js"
import { HostDisk } from "../../services/files/Disk.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { makeGate, recordDecision } from "../approvals/makeGate.js"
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

export interface Judged {
  readonly access: Access
  readonly found: Found
  readonly site: FileSystemLayout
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
      const mounted = isHost || policy.backend !== "docker" ? undefined : mountedAt(policy.sandbox, each.real)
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
      const here = judgePath(access, each, site, policy.files)
      const twin = onHost?.found[shared.findIndex((entry) => entry.each === each)]
      const verdict = twin && onHost ? strictest(here, judgePath(access, twin, onHost.site, policy.files)) : here
      return { access, found: each, site, verdict }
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
    const { id, user, surface } = yield* Session
    const who = { user, surface, session: typeof id === "string" ? id : null }
    const backend = side.isHost ? "local" : side.policy.backend
    const ruling = { verdict: "block", allowed: false, rule, rules: [rule], decided_by: "paths" } as const
    yield* recordDecision(yield* AuditLog, { ...who, ...ruling, backend, command, cwd })
    return yield* new FileRefused({ reason })
  })

/** Acts on a verdict: refuses, asks or goes ahead, and records that and the outcome under the name of `tool`. */
export const whenAllowed = <A>(
  side: FileSystem,
  tool: string,
  { access, found, site, verdict }: Judged,
  use: FileEffect<A>
): FileEffect<A> =>
  Effect.gen(function* () {
    const command = `${tool} ${found.real}`
    if (verdict.verdict === "block") {
      const reason = describeDenial(access, found.path, verdict.why, side.policy.files)
      return yield* refuse(side, command, site.cwd, `file.${verdict.why.replace(" ", "-")}`, reason)
    }
    const question = verdict.verdict === "ask" ? verdict.why : undefined
    const gate = yield* makeGate(fileSubject(command, question))
    const admitted = Effect.flatMap((yield* TerminalScope).policy, (policy) => {
      const contained = policy.approvals.contained && !side.isHost && sparedInContainers.includes(question)
      const backend = side.isHost ? "local" : policy.backend
      return gate.admit(
        { ...policy, backend, approvals: { ...policy.approvals, contained } },
        { cwd: site.cwd, exports: new Map() }
      )
    }).pipe(
      Effect.catchTag(
        "CommandRefused",
        ({ reason }) => new FileRefused({ reason: `'${found.path}' was not used. ${reason}` })
      )
    )
    while (!(yield* admitted));
    return yield* Effect.onExit(use, (exit) =>
      gate.close({ status: exit._tag === "Success" ? "ran" : "failed", exit_code: null })
    )
  })

/** Why nothing can be written there, if nothing can. */
export const unwritable = ({ path, kind }: Found): FileFailed | undefined =>
  kind === "file" || kind === "missing"
    ? path.endsWith("/")
      ? new FileFailed({ path, fault: "directory", detail: "names a directory, not a file." })
      : undefined
    : new FileFailed({ path, fault: kind })
