import * as Effect from "effect/Effect"
import type { Analysis } from "../../domain/approvals/analyse.js"
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import type { FileFailed } from "../../domain/files/errors.js"
import type { Agent } from "../../domain/guard/Agent.js"
import { hookVerdictOn, strictest, whyShellIsDenied } from "../../domain/guard/hookVerdicts.js"
import { guardedAgents } from "../../domain/guard/kinds.js"
import { patchActions } from "../../domain/guard/patchActions.js"
import type { FileAction, ToolCall } from "../../domain/guard/ToolCall.js"
import type { Place } from "../../domain/policy/Action.js"
import type { Judgement } from "../../domain/policy/judge.js"
import { blocked, noApprovals, rulesOf } from "../../domain/policy/judge.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { resolvePath } from "../../domain/text/paths.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { SecretScope } from "../../services/config/SecretScope.js"
import { HostDisk } from "../../services/files/Disk.js"
import type { SearchedFiles } from "../../services/guard/SearchedFiles.js"
import { Launch } from "../../services/Launch.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { WebClient } from "../../services/web/WebClient.js"
import { judgeInProjects } from "../approvals/judgeInProjects.js"
import type { Assessment } from "../checkpoints/assess.js"
import { assess, needsSurvey } from "../checkpoints/assess.js"
import { availableResolution } from "../config/readSettings.js"
import { judgeFiles } from "./judgeFiles.js"
import { judgeWeb } from "./judgeWeb.js"

export type JudgeCallServices =
  ProfileConfig | TerminalScope | Launch | HostDisk | SearchedFiles | WebClient | Checkpoints | SecretScope

/** How the hook was started. */
export interface HookContext {
  /** The projects in which the agent's own shell is denied. */
  readonly sandboxed: ReadonlyArray<string>
  /** The agent's variables, which its commands will expand. The policy is not resolved from them. */
  readonly environment: Readonly<Record<string, string>>
  /** How long it may wait for a person's answer. Absent means that it does not wait. */
  readonly waitSeconds?: number
}

/** Codex also takes a patch as a shell command. */
export const patchesIn = (calls: Analysis["calls"], home: string): Array<FileAction> =>
  calls
    .filter(({ program }) => program === "apply_patch" || program === "applypatch")
    .flatMap(({ args, stdin, cwd }) =>
      patchActions(args[0] ?? stdin).map((action) => ({
        ...action,
        path: action.path.startsWith("/") ? action.path : `${resolvePath(cwd, { cwd: "/", home })}/${action.path}`
      }))
    )

/** A project is known by its real path, and an editor may have opened it through a link. */
const withRealPaths = (paths: ReadonlyArray<string>): Effect.Effect<Array<string>, FileFailed, HostDisk> =>
  Effect.flatMap(HostDisk, ({ survey }) =>
    survey(paths, { absolute: [], homes: [], inHomes: [], root: "/", inProfiles: [] })
  ).pipe(Effect.map(({ found }) => found.flatMap(({ written, real }) => [written, real])))

export interface JudgedCall {
  /** The strictest verdict on anything that the call does. */
  readonly judgement: Judgement
  readonly checkpoint?: Checkpoint | undefined
}

/**
 * It runs and records nothing, and needs no backend. If the call may run, what it would destroy is saved now: the agent
 * does not tell us the answer to its own prompt. A sample leaves no trace.
 */
export const judgeCall = (
  agent: Agent,
  call: ToolCall,
  { sandboxed, environment }: HookContext,
  isSample: boolean
): Effect.Effect<JudgedCall, PolicyUnavailable | FileFailed, JudgeCallServices> =>
  Effect.gen(function* () {
    const { host } = yield* Launch
    const { profile } = yield* ProfileConfig
    const resolution = yield* availableResolution
    const gatewayPids = yield* (yield* TerminalScope).gatewayPids
    const cwd = resolvePath(call.cwd ?? ".", host)
    const rules = rulesOf({ resolution, profile, host: { ...host, cwd }, isLaunchProfile: true })
    const exports = new Map(Object.entries(environment))
    const at = (directory = "."): Place => ({
      on: "agent",
      state: { cwd: resolvePath(directory, { cwd, home: host.home }), exports },
      gatewayPids,
      hidesDirectory: guardedAgents[agent].hidesDirectory
    })
    const roots = [cwd, ...call.roots, environment.CLAUDE_PROJECT_DIR || cwd].map((root) => resolvePath(root, host))
    const places = sandboxed.length === 0 ? [] : yield* withRealPaths(roots)
    const start =
      call.session === undefined || isSample || !rules.checkpoints.isEnabled
        ? Effect.succeed(undefined)
        : yield* (yield* Checkpoints).beginOnce(`${agent} ${call.session}`, cwd, rules.checkpoints.surroundings)
    let assessment: Assessment | undefined
    const onShell: Array<Judgement> = []
    const fileActions = call.actions.filter((action) => action.kind === "file" || action.kind === "search")

    for (const { command, directory } of call.actions.filter((action) => action.kind === "shell")) {
      const judged = yield* judgeInProjects({ kind: "command", command }, rules, at(directory), noApprovals, roots)
      // What is blocked anyway would be blocked in the sandbox too, so the agent is not sent there.
      const reason = judged.verdict === "block" ? undefined : whyShellIsDenied(agent, resolution, places, sandboxed)
      const denied = reason === undefined ? undefined : blocked(judged, "sandbox", { rule: "sandbox", reason })
      if (denied === undefined && needsSurvey(judged, rules) && !isSample)
        assessment = yield* assess(judged, rules, at(), yield* start)
      onShell.push(denied === undefined ? (assessment?.judgement ?? judged) : { ...denied, concerns: judged.concerns })
      fileActions.push(...patchesIn(judged.analysis?.calls ?? [], host.home))
    }
    const onFiles = fileActions.length === 0 ? [] : yield* judgeFiles(call.tool, fileActions, rules, at())
    const onWeb = yield* Effect.forEach(
      call.actions.filter((action) => "text" in action),
      (action) => judgeWeb(call.tool, action, rules, at()),
      { concurrency: 4 }
    )
    const [first, ...others] = [...onShell, ...onFiles, ...onWeb]
    if (first === undefined) return yield* Effect.dieMessage("a call came to no verdict")
    const judgement = strictest(first, others)
    if (assessment === undefined || hookVerdictOn(judgement, call.canAsk).verdict === "block") return { judgement }
    const { judgement: saved, checkpoint } = yield* assessment.save(call.session)
    return { judgement: { ...strictest(saved, others), ...(checkpoint && { checkpoint: checkpoint.id }) }, checkpoint }
  })
