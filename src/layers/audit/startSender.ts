import { spawn } from "node:child_process"
import { nodeRunning } from "../process/nodeRunning.js"
import type { keepSending, Sending } from "./sendCopies.js"

const entry: keyof { keepSending: typeof keepSending } = "keepSending"

/** Nobody waits for it. It gets none of the user's variables, so no proxy or preload of theirs sees the copy. */
export const startSender = (sending: Sending): void => {
  const module = import.meta.url && new URL("sendCopies.js", import.meta.url).href
  const options = { cwd: "/", env: { SENDING: JSON.stringify(sending) }, detached: true, stdio: "ignore" } as const
  // If it cannot start, a later entry tries again.
  spawn(process.execPath, nodeRunning(entry, { chunk: "audit-copy", module }), options)
    .on("error", () => {})
    .unref()
}
