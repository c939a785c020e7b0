import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync } from "node:fs"
import { fileURLToPath } from "node:url"

export const binDirectory: string = fileURLToPath(new URL("../dist/bin", import.meta.url))

export type Environment = Readonly<Record<string, string>>

/** An empty home, and none of the caller's variables: `NODE_EXTRA_CA_CERTS` alone would triple the baseline. */
export const freshEnvironment = (scratch: string, variables: Environment = {}): Environment => {
  const home = mkdtempSync(`${scratch}/home-`)
  return { PATH: process.env.PATH ?? "", HOME: home, HERMES_MANAGED_DIR: `${home}/managed`, ...variables }
}

/** Runs a program to its end, with its output piped as a caller would have it. */
export const runProgram = async ([program = "", ...args]: ReadonlyArray<string>, env: Environment): Promise<void> => {
  const child = spawn(program, args, { env, cwd: env.HOME, stdio: ["ignore", "pipe", "pipe"] })
  child.stdout.resume()
  child.stderr.resume()
  const [status] = await once(child, "close")
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${status}`)
}
