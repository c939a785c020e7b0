import * as Effect from "effect/Effect"
import { quote } from "../../../domain/text/shellWords.js"
import { runAdmitted, unjudged } from "../../terminal/runCommand.js"
import { withSession } from "../../terminal/withSession.js"
import type { ConformanceCheck } from "./probes.js"
import { awaitSleepers, countSleepers, failureOf, output, prints, same, sh, sleeper } from "./probes.js"

const tree = `${sleeper} & (${sleeper} &); (env -i PATH="$PATH" ${sleeper} &); ${awaitSleepers(3)}; echo partial; wait`

export const endingChecks: ReadonlyArray<ConformanceCheck> = [
  {
    name: "returns at once from a background child, whose later output enters no result",
    run: Effect.gen(function* () {
      yield* prints("(until [ -e go ]; do sleep 0.02; done; echo late; touch wrote; sleep 300) & echo early", "early\n")
      yield* prints("touch go; until [ -e wrote ]; do sleep 0.02; done; echo mine", "mine\n")
    })
  },
  {
    name: "ends a command's whole tree at its timeout, and the session goes on",
    run: Effect.gen(function* () {
      const { status, exitCode, stdout } = yield* sh(tree, { timeoutSeconds: 1.5 })
      yield* same("The outcome", [status, exitCode, stdout], ["timeout", 124, "partial\n"])
      yield* prints(countSleepers, "3 0\n")
    })
  },
  {
    name: "ends a command whose reader goes away",
    run: Effect.gen(function* () {
      const stdout = (): Effect.Effect<never, { readonly _tag: "gone" }> => Effect.fail({ _tag: "gone" } as const)
      yield* Effect.catchTag(runAdmitted(tree, { stdout }, unjudged), "gone", () => Effect.void)
      yield* prints(countSleepers, "3 0\n")
    })
  },
  {
    name: "reports an unknown outcome when its shell is killed, runs nothing twice, and goes on",
    run: Effect.gen(function* () {
      // The parent of the command's own bash is the runner, which this session started.
      yield* same("The error", yield* failureOf(sh("echo ran >>log; : $$; kill -9 $PPID")), "OutcomeUnknown")
      yield* prints("cat log", "ran\n")
    })
  },
  {
    name: "ends a session's background processes with it",
    run: Effect.gen(function* () {
      const scratch = quote((yield* output("pwd")).trim())
      const start = `export SCRATCH=${scratch}; cd ${scratch} || exit; ${sleeper} & ${sleeper} & ${awaitSleepers(2)}`
      // A session with a sandbox of its own takes all of it along.
      const isShared = (yield* sh(start).pipe(withSession())).exitCode === 0
      if (isShared) yield* prints(countSleepers, "2 0\n")
    })
  }
]
