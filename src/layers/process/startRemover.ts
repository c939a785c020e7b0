import { spawn } from "node:child_process"
import { once } from "node:events"
import { systemDirectories } from "../../domain/sandbox/bubblewrap/bubblewrapRun.js"

/**
 * It waits for its input to end. With no line before that we have died, and what uses the folders needs a moment to
 * follow. The kernel, and maybe a command, leave folders with no permissions.
 */
const removal = 'read -r done || sleep 1; chmod -R u+rwX -- "$@"; rm -rf -- "$@"'

/** Has the folders removed however this process ends. The function has them removed now. */
export const startRemover = (folders: ReadonlyArray<string>): (() => Promise<unknown>) => {
  const child = spawn("/bin/sh", ["-c", removal, "hermes-clean-up", ...folders], {
    cwd: "/",
    env: { PATH: systemDirectories.join(":") },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"]
  })
  const ended = once(child, "exit").catch(() => {})
  child.stdin.on("error", () => {})
  return () => {
    child.stdin.end("\n")
    return ended
  }
}
