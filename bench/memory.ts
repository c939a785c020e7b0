/** The peak memory of the built command line while a gigabyte passes through it. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { readFileSync, writeFileSync } from "node:fs"
import type { Row } from "./measure.js"
import type { Environment } from "./setting.js"
import { binDirectory, freshEnvironment } from "./setting.js"

const gigabyte: number = 2 ** 30
const limitMb = 200

/** A script for `node -r` that notes the peak at the exit. `maxRSS` would count what the process shared with ours before its exec. */
export const watchPeak = ({ HOME }: Environment): { readonly hook: string; readonly megabytes: () => number } => {
  const [hook, report] = [`${HOME}/hook.cjs`, `${HOME}/peak`]
  writeFileSync(
    hook,
    `const fs = require("node:fs")
    process.on("exit", () => fs.writeFileSync(${JSON.stringify(report)}, fs.readFileSync("/proc/self/status")))`
  )
  return { hook, megabytes: () => (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(report, "utf8"))?.[1]) * 1024) / 1e6 }
}

export const peakOf = async (
  args: ReadonlyArray<string>,
  env: Environment
): Promise<{ readonly megabytes: number; readonly bytes: number }> => {
  const { hook, megabytes } = watchPeak(env)
  const child = spawn(process.execPath, ["-r", hook, ...args], {
    env,
    cwd: env.HOME,
    stdio: ["ignore", "pipe", "ignore"]
  })
  let bytes = 0
  child.stdout.on("data", (chunk: Buffer) => {
    bytes += chunk.length
  })
  const [status] = await once(child, "close")
  if (status !== 0) throw new Error(`node ${args.join(" ")} exited with ${status}`)
  return { megabytes: megabytes(), bytes }
}

export const bigOutput = async (scratch: string, backend: string, variables: Environment): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch, variables)
  const idle = await peakOf(["-e", "0"], environment)
  const start = performance.now()
  const { megabytes, bytes } = await peakOf(
    [`${binDirectory}/hermes.cjs`, "exec", "--", `dd if=/dev/zero bs=1048576 count=1024`],
    environment
  )
  if (bytes !== gigabyte) throw new Error(`${bytes} bytes arrived on ${backend}`)
  return [
    {
      name: `1 GiB of output, ${backend}`,
      measured: `${megabytes.toFixed(0)} MB, ${((performance.now() - start) / 1000).toFixed(1)} s`,
      baseline: `\`node -e 0\`: ${idle.megabytes.toFixed(0)} MB`,
      result: `${(megabytes / idle.megabytes).toFixed(1)}×`,
      target: { text: `under ${limitMb} MB`, met: megabytes < limitMb }
    }
  ]
}
