/** The way of `hermes run`: judge the command line, save the project, run the program, and sum up. */

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Checkpoint } from "../../domain/checkpoints/Checkpoint.js"
import type { SettingPinned } from "../../domain/config/pins.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { agentNames } from "../../domain/guard/Agent.js"
import { agentRuns } from "../../domain/guard/runs.js"
import { commandFor } from "../../domain/host/Profile.js"
import { shellContextOf } from "../../domain/policy/judge.js"
import type { Receipt } from "../../domain/run/Receipt.js"
import { Tally } from "../../domain/run/Receipt.js"
import type { RunPolicy } from "../../domain/run/RunPolicy.js"
import { runPolicy } from "../../domain/run/RunPolicy.js"
import { CommandRefused } from "../../domain/terminal/errors.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { unavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { joinArgv } from "../../domain/text/shellWords.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import { Runs } from "../../services/run/Runs.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { admit, outcomeOf } from "../approvals/makeGate.js"
import { finishRun, saveForRun } from "../checkpoints/runCheckpoint.js"
import type { RunGuardServices } from "./answerInRun.js"
import { answerInRun } from "./answerInRun.js"
import { makeApprover, runConnections } from "./runApprover.js"

export interface RunOrder {
  readonly argv: ReadonlyArray<string>
  readonly allow: ReadonlyArray<string>
  readonly sparesStdout: boolean
  /** Asks a yes-or-no question before the program starts. Absent means that the run has no terminal. */
  readonly confirm: ((question: string) => Effect.Effect<boolean>) | undefined
  /** Called just before the program gets the terminal. */
  readonly onStart: (policy: RunPolicy) => Effect.Effect<void>
}

type Policies = (isSaved: boolean) => Effect.Effect<RunPolicy, PolicyUnavailable | SettingPinned>

/** The run's policy as the files say now. It is the same object while they do not change. */
const makePolicies = Effect.fnUntraced(function* ({ argv: [program], allow }: RunOrder) {
  const [{ host }, { profile, resolution }, { exists }] = [yield* Launch, yield* ProfileConfig, yield* Runs]
  let latest: { from: Resolution; isSaved: boolean; policy: ReturnType<typeof runPolicy> } | undefined
  const policies: Policies = (isSaved) =>
    Effect.flatMap(resolution, (from) => {
      if (latest?.from !== from || latest.isSaved !== isSaved) {
        const input = { resolution: from, profile, host, isLaunchProfile: true, exists }
        latest = { from, isSaved, policy: runPolicy(input, { program, allow, isSaved }) }
      }
      return latest.policy
    })
  return policies
})

interface Opening {
  readonly checkpoint: Checkpoint | undefined
  readonly isSaved: boolean
}

const saveOrAsk = Effect.fnUntraced(function* (policy: RunPolicy, command: string, confirm: RunOrder["confirm"]) {
  if (!policy.checkpoints.isEnabled) {
    yield* (yield* Notices).warn("checkpoints.enabled is false, so this run cannot be undone.")
    return { checkpoint: undefined, isSaved: false } satisfies Opening
  }
  const start = { directory: policy.approvals.projectDirectories.start, command, session: String((yield* Session).id) }
  const refuse = (reason: string): CommandRefused =>
    new CommandRefused({ reason, backend: policy.backend, by: "checkpoint", rules: [] })
  if ((yield* (yield* Checkpoints).projectAt(start.directory, policy.checkpoints.surroundings)) === undefined)
    return yield* refuse(`${start.directory} cannot be a project. Change to your project's directory first.`)
  const { checkpoint, gap } = Either.getOrElse(
    yield* Effect.either(saveForRun(start, policy.checkpoints)),
    ({ reason }) => ({ checkpoint: undefined, gap: `The project cannot be saved: ${reason}` })
  )
  if (gap !== undefined && !(confirm && (yield* confirm(`${gap} Run anyway?`)))) {
    const fix = "To run with no checkpoint, add --set checkpoints.enabled=false."
    return yield* refuse(`${gap} ${fix}`)
  }
  return { checkpoint, isSaved: gap === undefined } satisfies Opening
})

/** Needs a session with an id, whose approver is asked only about the command line itself. */
export const runProgram = Effect.fnUntraced(function* (order: RunOrder) {
  const { argv, sparesStdout, confirm } = order
  const [runs, audit, scope, { warn }] = [yield* Runs, yield* AuditLog, yield* TerminalScope, yield* Notices]
  const policies = yield* makePolicies(order)
  const policy = yield* policies(true)
  yield* Effect.forEach(policy.warnings, warn)
  const command = joinArgv(argv)
  const state = { cwd: shellContextOf(policy, { on: "sandbox" }).cwd, exports: new Map() }
  // The run's own checkpoint follows, and takes the place of one for this command.
  const unsaved = { ...policy, checkpoints: { ...policy.checkpoints, isEnabled: false } }
  const close = yield* admit({ kind: "command", command }, Effect.succeed(unsaved), { on: "sandbox", state })

  const tally = new Tally()
  const { status, checkpoint } = yield* Effect.gen(function* () {
    const { checkpoint, isSaved }: Opening = yield* saveOrAsk(policy, command.replace(/^\\/, ""), confirm)
    const current = Effect.catchTag(policies(isSaved), "SettingPinned", ({ file, message }) =>
      unavailable(policy.profile, { file, message })
    )
    const status = yield* Effect.gen(function* () {
      const services = yield* Effect.context<RunGuardServices>()
      const title = policy.agent === undefined ? (argv[0] ?? "") : agentNames[policy.agent]
      const findApprover = yield* makeApprover(title, confirm !== undefined)
      const { args = [], needlessHosts = [] } = policy.agent === undefined ? {} : agentRuns[policy.agent]
      yield* order.onStart(policy)
      return yield* runs.execute({
        policy,
        argv: argv.toSpliced(1, 0, ...args),
        sparesStdout,
        connections: yield* runConnections(findApprover, needlessHosts),
        answerHook: (agent, input) =>
          Effect.flatMap(findApprover, (ask) => Effect.provide(answerInRun(agent, input, ask), services))
      })
    }).pipe(
      Effect.provideService(TerminalScope, { ...scope, policy: current }),
      Effect.provideService(AuditLog, {
        ...audit,
        record: (entry) => Effect.tap(audit.record(entry), () => tally.add(entry))
      })
    )
    return { status, checkpoint }
  }).pipe(
    Effect.onExit((exit) =>
      close({ ...outcomeOf(exit), exit_code: exit._tag === "Success" ? exit.value.status : null })
    )
  )

  const changes =
    checkpoint === undefined
      ? null
      : yield* Effect.catchAll(finishRun(checkpoint, policy.checkpoints), ({ reason }) =>
          Effect.as(warn(`The run's changes cannot be listed: ${reason}`), null)
        )
  return {
    exit_code: status,
    backend: policy.backend,
    agent: policy.agent ?? null,
    session: String((yield* Session).id),
    checkpoint: checkpoint?.id ?? null,
    undo: checkpoint === undefined ? null : `${commandFor(policy.profile)} undo ${checkpoint.id}`,
    changes,
    ...tally.summary((yield* (yield* ProfileConfig).resolution).redact)
  } satisfies Receipt
})
