import { spawnSync } from "node:child_process"
import * as Effect from "effect/Effect"
import type { Screen } from "../../services/Stdio.js"

export const rawKeys: Screen["rawKeys"] = Effect.acquireRelease(
  Effect.sync(() => {
    process.stdin.setRawMode(true)
    // Node's raw mode still turns a line feed into a new line, which a full-screen program does not expect.
    spawnSync("/bin/stty", ["-opost"], { stdio: [0, "ignore", "ignore"], env: {} })
    return process.stdin
  }),
  // After a hang-up there is no terminal to put back.
  (stdin) => Effect.ignore(Effect.try(() => stdin.setRawMode(false).pause()))
)
