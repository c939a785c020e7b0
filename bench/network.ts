/** curl in a sandbox, through our proxy and `sandbox-runtime`'s, beside curl on the host. curl itself gives the times. */
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { promisify } from "node:util"
import { setFlagsFromString } from "node:v8"
import { runInNewContext } from "node:vm"
import { SandboxManager } from "@anthropic-ai/sandbox-runtime"
import type { DockerAddress } from "../test/support/servers.js"
import { dockerVariables } from "../test/support/servers.js"
import type { Row } from "./measure.js"
import { atMost, median, race } from "./measure.js"
import type { Run } from "./session.js"
import { inSession } from "./session.js"
import type { Environment } from "./setting.js"
import { freshEnvironment } from "./setting.js"

/** A process of its own, so that it does not share a thread with either proxy. */
const site: string = `const part = Buffer.alloc(1e6)
http.createServer(async ({ url }, response) => {
  if (url === "/stalled") return response.write("more follows")
  if (url !== "/large") return response.end("hello")
  response.setHeader("content-length", 500 * part.length)
  for (let sent = 0; sent < 500; sent++) await new Promise((done) => response.write(part, done))
  response.end()
}).listen(0, "127.0.0.1", function () { console.log(this.address().port) })`

interface Load {
  readonly name: string
  readonly flags: string
  /** curl repeats a request for each number of a range. */
  readonly path: string
  /** The most that it may take, as a multiple of a direct connection's time. */
  readonly target?: number
}

const loads: ReadonlyArray<Load> = [
  { name: "A request on a new connection", flags: "-H 'Connection: close'", path: "small/[1-100]" },
  { name: "A request through a new tunnel", flags: "-p -H 'Connection: close'", path: "small/[1-100]" },
  { name: "500 MB through a tunnel", flags: "-p", path: "large", target: 1.43 },
  { name: "500 MB of plain HTTP", flags: "", path: "large" }
]

const rounds = 3

const onHost =
  (env: Environment, wrap: (command: string) => string | Promise<string>): Run =>
  async (command) =>
    (await promisify(execFile)("/bin/sh", ["-c", await wrap(command)], { env })).stdout

/** The median milliseconds of a request, for each contender. They take turns, and the first round warms up. */
const time = async (port: number, { flags, path }: Load, contenders: ReadonlyArray<Run>): Promise<Array<number>> => {
  const command = `curl -sSf --noproxy '' ${flags} -o /dev/null -w '%{time_total}\\n' 'http://127.0.0.1:${port}/${path}'`
  const times = contenders.map((): Array<number> => [])
  for (let round = 0; round <= rounds; round++) {
    for (const [at, run] of contenders.entries()) {
      const seconds = (await run(command)).trim().split("\n")
      if (round > 0) times[at]?.push(...seconds.map((each) => 1000 * Number(each)))
    }
  }
  return times.map(median)
}

const withSite = async (measure: (port: number) => Promise<Array<Row>>): Promise<Array<Row>> => {
  const server = spawn(process.execPath, ["-e", site], { env: {}, stdio: ["ignore", "pipe", "inherit"] })
  return measure(Number(String(await once(server.stdout, "data")))).finally(() => server.kill())
}

const withNetwork = (scratch: string, variables: Environment, network: object): Environment => {
  const environment = freshEnvironment(scratch, variables)
  for (const folder of [".hermes", "project"]) mkdirSync(`${environment.HOME}/${folder}`)
  writeFileSync(`${environment.HOME}/.hermes/config.yaml`, JSON.stringify({ network }))
  return environment
}

const inProject = <A>(environment: Environment, use: (run: Run) => Promise<A>): Promise<A> =>
  inSession(environment, use, `${environment.HOME}/project`)

const warmCost = async (ours: Run, unproxied: Environment): Promise<Row> => {
  const times = await inProject(unproxied, (open) => race(500, { ours: () => ours("true"), open: () => open("true") }))
  return atMost({ name: "Warm `true` with the proxy", ours: times.ours, baseline: ["`open`", times.open], target: 1.1 })
}

const heapMegabytes = (): number => {
  setFlagsFromString("--expose-gc")
  runInNewContext("gc")()
  const { heapUsed, external } = process.memoryUsage()
  return (heapUsed + external) / 1e6
}

/** Each wave opens as many tunnels as a sandbox may have, and drops them in the middle of a download. */
const memoryCost = async (run: Run, port: number): Promise<Row> => {
  const wave = `for _ in {1..1024}; do exec {fd}<>/dev/tcp/127.0.0.1/${port}; echo $'GET /stalled HTTP/1.0\\r\\n\\r' >&$fd; read -ru $fd; done`
  const after = async (waves: number): Promise<number> => {
    for (let done = 0; done < waves; done++) await run(`ulimit -n 2048; ${wave}`).then(() => sleep(500))
    return heapMegabytes()
  }
  const [first, last] = [await after(2), await after(8)]
  return {
    name: "Memory after 10 waves of 1,024 connections",
    measured: `${last.toFixed(0)} MB`,
    baseline: `after 2: ${first.toFixed(0)} MB`,
    result: `${(last / first).toFixed(2)}×`,
    target: { text: "at most 1.1×", met: last / first <= 1.1 }
  }
}

export const networkBubblewrap = (scratch: string): Promise<Array<Row>> =>
  withSite(async (port) => {
    const backend = { TERMINAL_ENV: "bubblewrap" }
    const environment = withNetwork(scratch, backend, { mode: "allowlist", allow: [`localhost:${port}`] })
    const launched = process.cwd()
    // The peer makes files in its working directory.
    process.chdir(freshEnvironment(scratch).HOME ?? scratch)
    try {
      await SandboxManager.initialize({
        network: { allowedDomains: ["127.0.0.1"], deniedDomains: [] },
        filesystem: { denyRead: [], allowWrite: [process.cwd()], denyWrite: [] }
      })
      // It starts a command before its own listener is up.
      const peer = onHost(environment, (command) => SandboxManager.wrapWithSandbox(`sleep 0.3; ${command}`))
      const others = [peer, onHost(environment, (command) => command)]
      return await inProject(environment, async (run) => {
        const rows: Array<Row> = []
        for (const load of loads) {
          const [ours = Number.NaN, theirs = Number.NaN, direct = Number.NaN] = await time(port, load, [run, ...others])
          rows.push(
            atMost({ name: load.name, ours, baseline: ["`sandbox-runtime`", theirs], target: 1 }),
            atMost({ name: load.name, ours, baseline: ["direct", direct], target: load.target })
          )
        }
        return [
          ...rows,
          await warmCost(run, withNetwork(scratch, backend, { mode: "open" })),
          await memoryCost(run, port)
        ]
      })
    } finally {
      await SandboxManager.reset()
      process.chdir(launched)
    }
  })

/** The test image has no curl, so it borrows this machine's. */
export const networkDocker = (scratch: string, docker: DockerAddress): Promise<Array<Row>> =>
  withSite((port) => {
    const volumes = ["/usr", "/lib", "/lib64"].filter(existsSync).map((path) => `${path}:${path}:ro`)
    const backend = {
      ...dockerVariables(docker),
      TERMINAL_DOCKER_NETWORK: "true",
      TERMINAL_DOCKER_VOLUMES: JSON.stringify(volumes)
    }
    const environment = withNetwork(scratch, backend, { mode: "allowlist", allow: [`localhost:${port}`] })
    return inProject(environment, async (run) => {
      const rows: Array<Row> = []
      for (const load of loads.slice(1, 3)) {
        const [ours = Number.NaN, direct = Number.NaN] = await time(port, load, [
          run,
          onHost(environment, (command) => command)
        ])
        rows.push(atMost({ name: `${load.name}, Docker`, ours, baseline: ["direct", direct] }))
      }
      return rows
    })
  })
