/** Runs the host's `git` and `find`. PATH has no say, since a command may write to a directory in it. */
import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { Refusal } from "./disk.js"
import { isOdd } from "./names.js"

const folders: ReadonlyArray<string> = [
  "/opt/homebrew/bin",
  "/usr/bin",
  "/bin",
  "/usr/local/bin",
  "/run/current-system/sw/bin"
]

export interface Invocation {
  readonly cwd: string
  readonly variables?: Readonly<Record<string, string>>
  readonly input?: Uint8Array | undefined
}

export interface Result {
  readonly status: number
  readonly stdout: Buffer
  readonly stderr: string
}

export const runProgram = (
  name: string,
  args: ReadonlyArray<string>,
  { cwd, variables, input }: Invocation
): Promise<Result> =>
  new Promise((resolve, reject) => {
    const program = folders.map((folder) => `${folder}/${name}`).find(existsSync)
    if (program === undefined) throw new Refusal(`${name} is not installed in a folder of the system.`)
    if ([cwd, ...args].some(isOdd)) throw new Refusal(`${name} cannot be given a name that is not UTF-8.`)
    const options = {
      cwd,
      env: { ...variables },
      encoding: "buffer",
      maxBuffer: 2 ** 29,
      timeout: 10_000,
      killSignal: "SIGKILL"
    } as const
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      const status = error === null ? 0 : error.code
      if (typeof status === "number") resolve({ status, stdout, stderr: stderr.toString() })
      else reject(error?.killed ? new Refusal(`${name} took over 10 seconds.`) : error)
    })
    child.stdin?.on("error", () => {}).end(input)
  })
