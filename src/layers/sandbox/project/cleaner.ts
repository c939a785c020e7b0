/** The process that cleans a project up if this one does not. Until then it is a shell that waits for its input to end. */
import { spawn } from "node:child_process"
import type { Socket } from "node:net"
import type { cleanUp } from "./cleanUp.js"

export interface Cleaner {
  readonly pid: number | undefined
  /** Nothing is left to clean. */
  readonly dismiss: () => void
  /** It takes over now. */
  readonly start: () => void
}

const entry: keyof { cleanUp: typeof cleanUp } = "cleanUp"

/** The bundled command line has the code in a chunk, and the library in a module. */
const nodeArguments = (): Array<string> =>
  import.meta.url === undefined
    ? [`require(process.argv[1]).load("./clean-up.js").${entry}(process.argv[2])`, `${__dirname}/hermes.cjs`]
    : [`import(process.argv[1]).then((m) => m.${entry}(process.argv[2]))`, new URL("cleanUp.js", import.meta.url).href]

export const startCleaner = (hold: string): Cleaner => {
  const argv = [process.execPath, "-e", ...nodeArguments(), hold]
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
