/** An installed hook that starts inside `hermes run` cannot see the policy, so it passes its call to the run. */
import { existsSync } from "node:fs"
import * as Effect from "effect/Effect"
import type { Agent } from "../../domain/guard/Agent.js"
import type { HookReply } from "../../domain/guard/ToolCall.js"

/** A run's own files in its sandbox, read-only. On a host, only root could make this folder. */
export const runFolder = "/run/hermes"

export const isInRun = (): boolean => existsSync(`${runFolder}/guard`)

export const askRun = (agent: Agent, input: string): Effect.Effect<HookReply> =>
  Effect.promise(async () => {
    const { execFile } = await import("node:child_process")
    return new Promise((resolve) => {
      const args = ["-u", "BASH_ENV", "bash", `${runFolder}/guard`, agent]
      const child = execFile("/usr/bin/env", args, (error, stdout, stderr) =>
        resolve({ stdout, stderr, status: error === null ? 0 : 2 })
      )
      child.stdin?.on("error", () => {}).end(input)
    })
  })
