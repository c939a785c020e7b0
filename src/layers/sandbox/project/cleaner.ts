/** The process that cleans a project up if this one does not. Until then it is a shell that waits for its input to end. */

import { spawn } from "node:child_process"
import type { Socket } from "node:net"
import { nodeRunning } from "../../process/nodeRunning.js"
import type { cleanUp } from "./cleanUp.js"

export interface Cleaner {
  readonly pid: number | undefined
  /** Nothing is left to clean. */
  readonly dismiss: () => void
  /** It takes over now. */
  readonly start: () => void
}

const entry: keyof { cleanUp: typeof cleanUp } = "cleanUp"

export const startCleaner = (hold: string): Cleaner => {
  const module = import.meta.url && new URL("cleanUp.js", import.meta.url).href
  const argv = [process.execPath, ...nodeRunning(entry, { chunk: "clean-up", module }), hold]
  const child = spawn("/bin/sh", ["-c", 'read -r done || exec "$@"', "hermes-clean-up", ...argv], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"]
  })
  // Without it, the next sandbox to open cleans up.
  child.on("error", () => {}).unref()
  const input = (child.stdin as Socket | undefined)?.on("error", () => {}).unref()
  return { pid: child.pid, dismiss: () => void input?.end("\n"), start: () => void input?.destroy() }
}
