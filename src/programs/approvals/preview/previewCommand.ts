/** Runs a command that nobody has approved on a throwaway view of the project. What blocks it elsewhere blocks it here. */

import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Redacted from "effect/Redacted"
import { refusalFor } from "../../../domain/approvals/refusal.js"
import type { Outcome } from "../../../domain/audit/AuditEntry.js"
import { isSecretFile } from "../../../domain/host/secretFiles.js"
import { auditEntryOf } from "../../../domain/policy/auditEntryOf.js"
import type { Judgement } from "../../../domain/policy/judge.js"
import { noApprovals } from "../../../domain/policy/judge.js"
import type { TerminalPolicy } from "../../../domain/policy/TerminalPolicy.js"
import type { Preview, PreviewUnavailable } from "../../../domain/sandbox/preview/Preview.js"
import { previewVariables } from "../../../domain/sandbox/preview/variables.js"
import type { CommandOutcome } from "../../../domain/terminal/Command.js"
import { refusalOf } from "../../../domain/terminal/Command.js"
import { CommandRefused } from "../../../domain/terminal/errors.js"
import type { PolicyUnavailable } from "../../../domain/terminal/PolicyUnavailable.js"
import type { ShellState } from "../../../domain/terminal/ShellState.js"
import { resolvePath } from "../../../domain/text/paths.js"
import { AuditLog } from "../../../services/audit/AuditLog.js"
import type { Checkpoints } from "../../../services/checkpoints/Checkpoints.js"
import { Previews } from "../../../services/preview/Previews.js"
import type { CommandStreams, RunError } from "../../../services/sandbox/SandboxPool.js"
import { Session } from "../../../services/terminal/Session.js"
import { TerminalScope } from "../../../services/terminal/TerminalScope.js"
import { judgeInProjects } from "../judgeInProjects.js"

export type PreviewError = PolicyUnavailable | PreviewUnavailable | CommandRefused | RunError

export type PreviewServices = Previews | TerminalScope | AuditLog | Session | Checkpoints

export interface PreviewOptions<E> extends CommandStreams<E> {
  /** The directory and variables of the real command. Absent means those of a new session. */
  readonly state?: ShellState | undefined
  /** Where it runs in a new session. */
  readonly directory?: string | undefined
  /** The variables that the session's skills were granted. */
  readonly granted?: ReadonlyArray<string>
}

/** Reading one needs an approval, and a sandbox hides only those in the project and in well-known places. */
const secretsNamedIn = ({ analysis }: Judgement, command: string, cwd: string): Array<string> => {
  const home = analysis?.home ?? "/"
  const words = command.split(/[\s"'`<>|&;=()]+/).map((word) => resolvePath(word, { cwd, home }))
  const operands = analysis?.calls.flatMap((call) =>
    call.args.map((word) => resolvePath(word, { cwd: call.cwd, home }))
  )
  return [...new Set([...words, ...(operands ?? [])])].filter(isSecretFile)
}

const gapsIn = ({ status, exitCode }: CommandOutcome, { timeoutSeconds }: TerminalPolicy): Array<string> =>
  status === "timeout"
    ? [`the command timed out after ${timeoutSeconds} s`]
    : exitCode === 0
      ? []
      : [`the command exited with status ${exitCode}, in a sandbox with no network and no secrets`]

const auditedOutcome = (exit: Exit.Exit<CommandOutcome, unknown>): Outcome =>
  Exit.isSuccess(exit)
    ? { status: exit.value.status, exit_code: exit.value.exitCode }
    : { status: Exit.isInterrupted(exit) ? "interrupted" : "failed", exit_code: null }

export const previewCommand = <E = never>(
  command: string,
  { state, directory, granted = [], ...streams }: PreviewOptions<E>
): Effect.Effect<Preview, PreviewError | E, PreviewServices> =>
  Effect.gen(function* () {
    const terminal = yield* TerminalScope
    const [log, session] = [yield* AuditLog, yield* Session]
    const services = yield* Effect.context<TerminalScope | Checkpoints>()
    const policy = yield* terminal.policy
    const { redact } = policy.credentialFiles
    const gatewayPids = yield* terminal.gatewayPids
    const action = { kind: "command", command, directory, hasInput: streams.stdin !== undefined } as const

    const check = Effect.fnUntraced(function* (now: ShellState | undefined) {
      const judgement = yield* Effect.provide(
        judgeInProjects(action, policy, { on: "sandbox", state: now, gatewayPids }, noApprovals),
        services
      )
      if (judgement.verdict !== "block") return judgement
      yield* log.record(auditEntryOf(judgement, session))
      const { reason, by, rules } = refusalFor(judgement)
      const redacted = redact(refusalOf(command)?.reason ?? reason)
      return yield* new CommandRefused({ reason: redacted, backend: judgement.backend, by, rules })
    })

    const real = yield* check(state)
    const cwd = real.cwd ?? policy.cwd
    const spec = yield* policy.forPreview(cwd)
    const exports =
      state?.exports ?? new Map(Array.from(policy.environment, ([name, value]) => [name, Redacted.value(value)]))
    const { given, withheld } = previewVariables(command, spec, {
      exports,
      granted: [...policy.granted, ...granted],
      redact
    })

    let close: ((outcome: Outcome) => Effect.Effect<void>) | undefined
    // It has fewer variables than the real command, and so may be another command.
    const beforeRun = Effect.fnUntraced(function* (now: ShellState) {
      const entry = auditEntryOf(yield* check(now), session)
      close = yield* log.record({ ...entry, backend: spec.sandbox.backend, allowed: true, decided_by: "preview" })
    })
    const preview = yield* (yield* Previews)
      .run<E | CommandRefused | PolicyUnavailable>({
        ...{ ...streams, command, spec, policy, cwd, variables: given },
        secrets: secretsNamedIn(real, command, cwd),
        beforeRun
      })
      .pipe(Effect.onExit((exit) => close?.(auditedOutcome(exit)) ?? Effect.void))
    const missing =
      withheld.length === 0 ? [] : [`the command did not get ${withheld.map((name) => `$${name}`).join(" or ")}`]
    return { ...preview, gaps: [...gapsIn(preview, policy), ...missing, ...preview.gaps] }
  })
