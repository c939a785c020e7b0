/** The built gateway, the API server or a baseline in a process of its own, with a way to read what it uses. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { readdirSync, writeFileSync } from "node:fs"
import type { Environment } from "./setting.js"
import { binDirectory } from "./setting.js"

export interface Usage {
  readonly cpuMillis: number
  /** In MB, after a garbage collection: the heap and its buffers, and the resident size. */
  readonly heap: number
  readonly resident: number
  readonly descriptors: number
  /** The largest resident size so far, in MB. */
  readonly peak: number
  /** The event loop's delay since the last reading, in milliseconds: at the 99th percentile, and the longest. */
  readonly delay: number
  readonly longestDelay: number
}

export interface GatewayProcess {
  readonly usage: () => Promise<Usage>
  /** Rejects if the process ends first. */
  readonly whileRunning: <A>(work: Promise<A>) => Promise<A>
  readonly lastWords: () => string
  readonly stop: () => Promise<unknown>
}

/** The time that the collection itself takes is left out. The process ends with the benchmark, however that ends. */
const probe = `let own = 0
const loop = require("node:perf_hooks").monitorEventLoopDelay({ resolution: 10 })
loop.enable()
const cpu = () => { const { user, system } = process.cpuUsage(); return (user + system) / 1000 }
process.on("disconnect", () => process.kill(process.pid, "SIGTERM"))
process.on("message", () => {
  const before = cpu()
  const delays = { delay: loop.percentile(99) / 1e6, longestDelay: loop.max / 1e6 }
  gc(); gc()
  const { heapUsed, external, rss } = process.memoryUsage()
  const peak = /VmHWM:\\s*(\\d+)/.exec(require("node:fs").readFileSync("/proc/self/status", "utf8"))[1] * 1024 / 1e6
  const sizes = { heap: (heapUsed + external) / 1e6, resident: rss / 1e6, peak }
  const usage = { cpuMillis: before - own, ...sizes, ...delays }
  own += cpu() - before
  setTimeout(() => { loop.reset(); process.send(usage) }, 30)
})`

const start = (env: Environment, program: ReadonlyArray<string>): GatewayProcess => {
  writeFileSync(`${env.HOME}/probe.cjs`, probe)
  const flags = ["--expose-gc", "-r", `${env.HOME}/probe.cjs`]
  const child = spawn(process.execPath, [...flags, ...program], {
    env,
    stdio: ["ignore", "ignore", "pipe", "ipc"]
  })
  let lastWords = ""
  child.stderr?.on("data", (chunk: Buffer) => {
    lastWords = (lastWords + chunk).slice(-500)
  })
  const closed = once(child, "close")
  return {
    usage: async () => {
      child.send("usage")
      const [usage] = await once(child, "message")
      return { ...usage, descriptors: readdirSync(`/proc/${child.pid}/fd`).length }
    },
    lastWords: () => lastWords,
    whileRunning: (work) =>
      Promise.race([work, closed.then(() => Promise.reject(new Error(`it ended: ${lastWords}`)))]),
    stop: () => {
      child.kill("SIGTERM")
      return closed
    }
  }
}

export const startGateway = (env: Environment, command: ReadonlyArray<string> = ["gateway", "run"]): GatewayProcess =>
  start(env, [`${binDirectory}/hermes.cjs`, ...command])

export const startScript = (env: Environment, script: string, words: ReadonlyArray<string>): GatewayProcess => {
  writeFileSync(`${env.HOME}/script.cjs`, script)
  return start(env, [`${env.HOME}/script.cjs`, ...words])
}
