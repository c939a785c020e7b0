/** One more command in a session that is already open, through the library's whole path. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdirSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { SandboxManager } from "@anthropic-ai/sandbox-runtime"
import type { DockerAddress, SshAddress } from "../test/support/servers.js"
import { dockerVariables, sshVariables } from "../test/support/servers.js"
import type { Row } from "./measure.js"
import { atMost, fasterBy, race } from "./measure.js"
import type { Run } from "./session.js"
import { inSession } from "./session.js"
import type { Environment } from "./setting.js"
import { freshEnvironment, runProgram } from "./setting.js"

interface Baseline {
  readonly name: string
  readonly argv: (command: string) => ReadonlyArray<string> | Promise<ReadonlyArray<string>>
  readonly environment: Environment
  readonly runs: number
}

/** `true` has the target. `echo hi` shows what output adds, in half as many runs. */
const compare = async (
  backend: string,
  run: Run,
  baseline: Baseline,
  judge: typeof atMost,
  target: number | undefined
): Promise<Array<Row>> => {
  const rows: Array<Row> = []
  for (const command of ["true", "echo hi"]) {
    const { ours, theirs } = await race(command === "true" ? baseline.runs : baseline.runs / 2, {
      ours: () => run(command),
      theirs: async () => runProgram(await baseline.argv(command), baseline.environment)
    })
    rows.push(
      judge({
        name: `Warm \`${command}\`, ${backend}`,
        ours,
        baseline: [baseline.name, theirs],
        target: command === "true" ? target : undefined
      })
    )
  }
  return rows
}

export const warmLocal = (scratch: string): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch)
  const baseline: Baseline = {
    name: "spawning `bash -c`",
    argv: (command) => ["bash", "-c", command],
    environment,
    runs: 500
  }
  return inSession(environment, (run) => compare("local", run, baseline, atMost, 0.5))
}

/** As its README has it: one manager, which wraps each command in a sandbox of its own. It needs socat and ripgrep. */
const sandboxRuntime = async (environment: Environment): Promise<Baseline | undefined> => {
  if (SandboxManager.checkDependencies().errors.length > 0) return undefined
  await SandboxManager.initialize({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [`${environment.HOME}/.ssh`], allowWrite: [process.cwd()], denyWrite: [] }
  })
  const argv = async (command: string): Promise<Array<string>> => [
    "/bin/sh",
    "-c",
    await SandboxManager.wrapWithSandbox(command)
  ]
  return { name: "`sandbox-runtime`", argv, environment, runs: 100 }
}

export const warmBubblewrap = async (scratch: string): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch, { TERMINAL_ENV: "bubblewrap" })
  const project = `${environment.HOME}/project`
  mkdirSync(project)
  mkdirSync(`${project}-of-peer`)
  const flags = `--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --new-session --die-with-parent --ro-bind / /
    --dev /dev --proc /proc --tmpfs /tmp --tmpfs /run --bind ${project} ${project}`.split(/\s+/)
  const argv = (command: string): Array<string> => ["bwrap", ...flags, "bash", "-c", command]
  const fresh: Baseline = { name: "a fresh `bwrap`", argv, environment, runs: 200 }
  // It searches its working directory for every command, and makes files there, so it gets an empty one of its own.
  const launched = process.cwd()
  process.chdir(`${project}-of-peer`)
  try {
    const peer = await sandboxRuntime(environment)
    return await inSession(
      environment,
      async (run) => [
        ...(peer === undefined ? [] : await compare("bubblewrap", run, peer, fasterBy, 20)),
        ...(await compare("bubblewrap", run, fresh, fasterBy, peer === undefined ? 5 : undefined))
      ],
      project
    )
  } finally {
    await SandboxManager.reset()
    process.chdir(launched)
  }
}

export const warmDocker = (scratch: string, docker: DockerAddress): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch, dockerVariables(docker))
  return inSession(environment, async (run) => {
    const container = (await run("hostname")).trim()
    const argv = (command: string): Array<string> => ["docker", "exec", container, "bash", "-c", command]
    return compare("Docker", run, { name: "`docker exec`", argv, environment, runs: 60 }, fasterBy, 30)
  })
}

export const warmSsh = async (scratch: string, sshd: SshAddress): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch, sshVariables(sshd))
  const socket = `${environment.HOME}/master`
  const options =
    `-F /dev/null -i ${sshd.key} -p ${sshd.port} -S ${socket} -o UserKnownHostsFile=${environment.HOME}/known_hosts
    -o StrictHostKeyChecking=accept-new -o BatchMode=yes ${sshd.user}@127.0.0.1`.split(/\s+/)
  const master = spawn("ssh", ["-M", "-N", ...options], { env: environment, stdio: "ignore" })
  try {
    while (!existsSync(socket) && master.exitCode === null) await sleep(20)
    const baseline: Baseline = {
      name: "`ssh` with ControlMaster",
      argv: (command) => ["ssh", ...options, command],
      environment,
      runs: 200
    }
    return await inSession(environment, (run) => compare("SSH", run, baseline, fasterBy, 5))
  } finally {
    if (master.kill("SIGTERM")) await once(master, "exit")
  }
}
