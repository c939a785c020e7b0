import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { fromLatin1 } from "../../../domain/text/bytes.js"
import type { Job } from "../../../services/sandbox/SandboxPool.js"
import { awaitJob, startAdmitted } from "../../terminal/jobs.js"
import { unjudged } from "../../terminal/runCommand.js"
import type { ConformanceCheck, Probe } from "./probes.js"
import { awaitSleepers, countSleepers, prints, same, sh, sleeper } from "./probes.js"

const patienceSeconds = 20

const type = (job: Job, text: string): Effect.Effect<void> => job.write(fromLatin1(text))

const logs = (job: Job, expected: string): Probe =>
  Effect.retry(
    Effect.suspend(() => same("The job's output", job.log.text(), expected)),
    Schedule.upTo(Schedule.spaced(25), patienceSeconds * 1000)
  )

const ends = (job: Job, exitCode: number): Probe =>
  Effect.flatMap(awaitJob(job, patienceSeconds), (end) => same("The job's end", end, { status: "exited", exitCode }))

export const jobChecks: ReadonlyArray<ConformanceCheck> = [
  {
    name: "runs a job beside the session's commands, with its state and with input",
    run: Effect.gen(function* () {
      yield* sh("export GREETING=hello; touch here")
      const job = yield* startAdmitted('ls; read -r name; echo "$GREETING $name" >&2; cat; exit 4', {}, unjudged)
      yield* logs(job, "here\n")
      yield* prints("echo meanwhile", "meanwhile\n")
      yield* type(job, "world\nrest")
      yield* job.closeInput
      yield* ends(job, 4)
      yield* logs(job, "here\nhello world\nrest")
    })
  },
  {
    name: "kills a job with its whole tree, and nothing else",
    run: Effect.gen(function* () {
      const job = yield* startAdmitted(`${sleeper} & (${sleeper} &); ${sleeper}`, {}, unjudged)
      yield* sh(`${sleeper} & ${awaitSleepers(4)}`)
      yield* job.kill
      yield* same("The job's status", job.end()?.status, "killed")
      yield* prints(countSleepers, "4 1\n")
    })
  },
  {
    name: "gives a job a terminal of its own, with a size, an echo and Ctrl-C",
    run: Effect.gen(function* () {
      const command = "stty size </dev/tty; read -r; stty size; stty -echo; echo ready; exec cat"
      const job = yield* startAdmitted(command, { terminal: { columns: 91, rows: 17 } }, unjudged)
      yield* logs(job, "17 91\r\n")
      yield* job.resize({ columns: 80, rows: 40 })
      yield* type(job, "typed\r")
      yield* logs(job, "17 91\r\ntyped\r\n40 80\r\nready\r\n")
      // Once `cat` has answered, it is what gets the signal.
      yield* type(job, "again\r")
      yield* logs(job, "17 91\r\ntyped\r\n40 80\r\nready\r\nagain\r\n")
      yield* type(job, "\x03")
      yield* ends(job, 130)
    })
  }
]
