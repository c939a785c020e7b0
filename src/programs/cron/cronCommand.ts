/** `/cron`, in the terminal's chat and the gateway's. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import { readSlashWords } from "../../domain/cron/slashWords.js"
import type { JobView } from "../../domain/cron/view.js"
import { describeJob } from "../../domain/cron/view.js"
import { Session } from "../../services/terminal/Session.js"
import type { ToolServices } from "../tools/Tool.js"
import { forModel } from "../tools/Tool.js"
import type { Explained } from "./authors.js"
import { owner, person } from "./authors.js"
import { createJob, editJob, pauseJob, removeJob, requestRun, resumeJob } from "./changeJobs.js"
import { gatewayNote, listJobs } from "./findJobs.js"

type Replying = Effect.Effect<string, Explained, ToolServices>

const usage = `/cron list
/cron add "every 2h" "PROMPT" [--name N] [--deliver WHERE] [--repeat N] [--skill S] [--script FILE [--no-agent]]
/cron edit JOB [--schedule S] [--prompt P] [--add-skill S] [--remove-skill S] [--clear-skills]
/cron pause|resume|run|remove JOB`

const noted = (text: string): Replying => Effect.map(gatewayNote, (note) => [text, note ?? []].flat().join("\n\n"))

const done = (what: string) => (job: JobView) => noted(`${what} ${describeJob(job)}`)

const answer = (argument: string): Replying =>
  Effect.gen(function* () {
    const author = (yield* Session).surface === "chat" ? owner : yield* person
    const { operands, changes } = yield* Either.mapLeft(readSlashWords(argument), (reason) =>
      cronFailed("invalid", reason)
    )
    const [verb = "list", ...rest] = operands
    const [action, reference] = [verb.toLowerCase(), rest.join(" ")]
    if (action === "list") {
      const jobs = yield* listJobs
      return jobs.length === 0 ? `No job is scheduled.\n\n${usage}` : yield* noted(jobs.map(describeJob).join("\n\n"))
    }
    if (reference === "" && changes.schedule === undefined) return usage
    if (action === "add" || action === "create") {
      const schedule = changes.schedule ?? rest.shift()
      const prompt = changes.prompt ?? rest.join(" ")
      return yield* Effect.flatMap(createJob(author, { ...changes, schedule, prompt }), done("Created"))
    }
    if (action === "edit") return yield* Effect.flatMap(editJob(author, reference, changes), done("Changed"))
    if (action === "resume") return yield* Effect.flatMap(resumeJob(author, reference), done("Resumed"))
    if (action === "run") return yield* Effect.flatMap(requestRun(author, reference), done("About to run"))
    if (action === "pause") return `Paused ${(yield* pauseJob(reference)).name}.`
    return ["remove", "rm", "delete"].includes(action) ? `Removed ${(yield* removeJob(reference)).name}.` : usage
  })

/** The reply, which is also what says that something went wrong. It quotes prompts, so send it as plain text. */
export const cronCommand = (argument: string): Effect.Effect<string, never, ToolServices> =>
  answer(argument).pipe(
    Effect.catchAll(({ message }) => Effect.succeed(message)),
    Effect.flatMap(forModel)
  )
