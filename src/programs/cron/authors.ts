/** Who gives a job its orders. A job must be no way round that session's toolsets or approvals. */

import * as Effect from "effect/Effect"
import type { Surface } from "../../domain/approvals/Approval.js"
import { platformKind } from "../../domain/config/platformNames.js"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import type { Changes } from "../../domain/cron/edits.js"
import type { Job } from "../../domain/cron/Job.js"
import { listOf, textOf } from "../../domain/cron/Job.js"
import { jobAction } from "../../domain/cron/question.js"
import { widensReach } from "../../domain/policy/jobPolicy.js"
import { Approver } from "../../services/approvals/Approver.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { admit, fallbackBySurface, ran } from "../approvals/makeGate.js"
import type { ToolServices } from "../tools/Tool.js"
import { mayUse } from "../tools/Tool.js"
import { currentChat } from "./findJobs.js"
import { requireRunner } from "./runScript.js"

export interface Explained {
  readonly _tag: string
  readonly message: string
}

type Checked<A = void> = Effect.Effect<A, Explained, ToolServices>

export interface Author {
  /** The job gets no tool that this surface lacks. */
  readonly surface: Surface | undefined
  readonly mayOrder: (changes: Changes) => Checked
  /** Called before a change after which the job may run. */
  readonly arms: (action: string, job: Job) => Checked
}

/** The profile's owner at the command line, who could as well edit its files. */
export const owner: Author = { surface: undefined, mayOrder: () => Effect.void, arms: () => Effect.void }

const requireTool = (what: string, ...names: ReadonlyArray<string>): Checked =>
  Effect.flatMap(
    Effect.exists(names, (name) => mayUse({ name })),
    (isThere) =>
      isThere
        ? Effect.void
        : cronFailed("not allowed", `${what} needs the ${names[0]} tool here. Only the user can turn it on.`)
  )

/** A job's `workdir` is what its sandbox may write, so it would be a way out of this session's. */
const requireReach = (workdir: string | undefined): Checked =>
  Effect.gen(function* () {
    if (workdir === undefined || !widensReach(yield* (yield* TerminalScope).policy, workdir)) return
    yield* cronFailed(
      "not allowed",
      `A job in ${workdir} could write there, and this session cannot. Only the user can order that, with \`hermes cron\`.`
    )
  })

const mayOrder = ({ script, skills, addSkills, workdir }: Changes): Checked =>
  Effect.gen(function* () {
    if (script !== undefined && script.trim() !== "") yield* requireRunner(script.trim())
    if (listOf([skills, addSkills].flat()).length > 0) yield* requireTool("A job with a skill", "skill_view")
    // Its context files go into the prompt.
    if (textOf(workdir) !== undefined) yield* requireTool("A job with a workdir", "read_file", "terminal")
    yield* requireReach(textOf(workdir))
  })

/** A person in the current session, through `/cron`. */
export const person: Checked<Author> = Effect.gen(function* () {
  const [{ surface }, chat] = [yield* Session, yield* currentChat]
  yield* requireTool("Scheduling", "cronjob_manage")
  // With no chat to keep it to, a remote sender would reach every job.
  if (chat === undefined && platformKind(surface) !== undefined)
    return yield* cronFailed(
      "not allowed",
      "Jobs cannot be managed from here, since there is no chat for them to belong to."
    )
  return { surface, mayOrder, arms: () => Effect.void }
})

/** Records the order. If the job's risky commands could pass where this session's would not, the order itself is what needs approval. */
const arms = (action: string, job: Job): Checked =>
  Effect.gen(function* () {
    yield* requireReach(job.workdir)
    const { policy } = yield* TerminalScope
    const answers = (yield* policy).approvals.fallbackModes
    const own = (yield* Approver).ask === undefined ? fallbackBySurface[(yield* Session).surface] : undefined
    // A pinned `deny` holds against smart mode's model and YOLO, and a `cron_mode` that is not pinned does not.
    const escapesPin = own !== undefined && answers[own] === "pinned deny" && answers.cron_mode !== "pinned deny"
    const asks = answers.cron_mode === "approve" || escapesPin
    yield* (yield* admit(jobAction(action, job, asks), policy))(ran)
  })

/** The current session's model, through the tool. */
export const model: Checked<Author> = Effect.map(person, (author) => ({ ...author, arms }))
