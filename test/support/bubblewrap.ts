import { execFile } from "node:child_process"
import { promisify } from "node:util"
import type { Server } from "./servers.js"

/** Fails where `bwrap` cannot make a sandbox. There is no server: its address is the variable that chooses the backend. */
export const tryBubblewrap = async (): Promise<Server<Record<string, string>>> => {
  await promisify(execFile)(
    "bwrap",
    "--unshare-all --unshare-user --ro-bind / / --dev /dev --proc /proc true".split(" ")
  )
  return { address: { TERMINAL_ENV: "bubblewrap" }, stop: async () => {} }
}
