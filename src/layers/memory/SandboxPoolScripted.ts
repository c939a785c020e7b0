import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { JobFailed } from "../../domain/terminal/Job.js"
import type { SandboxPool } from "../../services/sandbox/SandboxPool.js"

/** A command that the policy let through. */
export interface Execution {
  readonly command: string
  readonly profile: string
  readonly backend: string
  /** What the policy gives it, granted secrets included. */
  readonly variables: Readonly<Record<string, string>>
}

export interface Reply {
  readonly stdout?: string
  readonly stderr?: string
  readonly exitCode?: number
}

/** It starts nothing. Each command is judged as a session's first, and `respond` stands in for it. */
export const make = (respond: (execution: Execution) => Reply): SandboxPool["Type"] => ({
  run: (request) =>
    Effect.gen(function* () {
      for (;;) {
        const policy = yield* request.policy
        const { profile, backend, approvals, environment } = policy
        const { cwd, variables: exports } = approvals.surroundings(undefined, {
          hasInput: false,
          gatewayPids: [],
          directory: request.directory
        })
        if ((yield* request.checks.beforeRun(policy, { cwd, exports })) === "judge again") continue
        const variables = Object.fromEntries(Array.from(environment, ([name, value]) => [name, Redacted.value(value)]))
        const { stdout, stderr, exitCode = 0 } = respond({ command: request.command, profile, backend, variables })
        if (stdout) yield* request.stdout(new TextEncoder().encode(stdout))
        if (stderr) yield* (request.stderr ?? request.stdout)(new TextEncoder().encode(stderr))
        return { status: "ran", exitCode, backend } as const
      }
    }),
  start: () => new JobFailed({ fault: "unsupported", reason: "The in-memory layer has no background jobs." }),
  jobs: () => Effect.succeed([]),
  fileCalls: () => Effect.succeed(undefined),
  end: () => Effect.void
})
