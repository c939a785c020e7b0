import { spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { dirname } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { inject, onTestFinished } from "vitest"
import { runCommand, withProfile, withSession } from "../../src/index.js"
import * as LaunchProcess from "../../src/layers/LaunchProcess.js"
import { assemble } from "../../src/layers/Node.js"
import { once as onceEach } from "../../src/layers/stdio/NoticesLog.js"
import { Launch } from "../../src/services/Launch.js"
import { Notices } from "../../src/services/Notices.js"
import { Backends } from "../../src/services/sandbox/Backends.js"

export const bubblewrap = inject("bubblewrap")
export const docker = inject("docker")
export const sshd = inject("sshd")
export const isRoot = process.getuid() === 0
export const nobody = 65534

export const dotenv = (variables) =>
  Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("")

/**
 * A machine of our own in a temp directory, removed when the test ends: `home/` is HOME, `hermes/` the root of the
 * profiles, `managed/` the managed directory, `etc/` stands for /etc/hermes, and `project/` is where we start.
 */
export const makeWorld = (files = {}, variables = {}) => {
  const base = fs.realpathSync(fs.mkdtempSync("/tmp/hermes-test-"))
  const closers = []
  const path = (relative) => `${base}/${relative}`
  const write = (relative, content) => {
    fs.mkdirSync(dirname(path(relative)), { recursive: true })
    fs.writeFileSync(path(relative), content)
    pinEngine(dirname(relative))
  }
  /** A pinned `docker` closes DOCKER_HOST, so the pin has to name our engine, or the machine's own would be dialled. */
  const pinEngine = (folder) => {
    if (folder !== "managed" && folder !== "etc") return
    const [config, env] = ["config.yaml", ".env"].map((name) => path(`${folder}/${name}`))
    const [settings, pins] = [config, env].map((file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : ""))
    if (/(backend|TERMINAL_ENV)\W+docker/.test(settings + pins) && !/DOCKER_(HOST|CONTEXT)/.test(pins))
      fs.writeFileSync(env, `${pins}\nDOCKER_HOST=${environment.DOCKER_HOST}\n`)
  }
  fs.chmodSync(base, 0o755)
  for (const folder of ["home", "hermes", "managed", "project"]) fs.mkdirSync(path(folder))
  const environment = {
    PATH: process.env.PATH,
    HOME: path("home"),
    HERMES_HOME: path("hermes"),
    HERMES_MANAGED_DIR: path("managed"),
    HERMES_SYSTEM_ROOT: path("system"),
    // The tools that a model is offered must not depend on the machine.
    AGENT_BROWSER_EXECUTABLE_PATH: "none",
    // No test may reach the machine's own engine.
    DOCKER_HOST: `unix://${path("no-engine.sock")}`,
    ...variables
  }
  for (const [relative, content] of Object.entries(files)) write(relative, content)
  onTestFinished(async () => {
    for (const close of closers) await close()
    fs.rmSync(base, { recursive: true, force: true })
  })

  /** Starts the built command line. `done` gives its status and output. */
  const start = (args, { input, env, uid, cwd = path("project"), prefix = [] } = {}) => {
    const [program, ...rest] = [...prefix, process.execPath, inject("cli"), ...args]
    const stdin = input === undefined ? "ignore" : "pipe"
    const child = spawn(program, rest, {
      cwd,
      env: { ...environment, ...env },
      uid,
      gid: uid,
      stdio: [stdin, "pipe", "pipe"]
    })
    const output = [[], []]
    child.stdout.on("data", (chunk) => output[0].push(chunk))
    child.stderr.on("data", (chunk) => output[1].push(chunk))
    child.stdin?.on("error", () => {})
    if (input !== undefined && input !== "open") child.stdin.end(input)
    closers.push(() => child.kill("SIGKILL"))
    const done = once(child, "close").then(([status, signal]) => {
      const [out, err] = output.map((chunks) => Buffer.concat(chunks))
      return { status, signal, out, err, stdout: out.toString(), stderr: err.toString() }
    })
    return { child, done, printed: () => Buffer.concat(output[0]).toString() }
  }

  /** The library, in this process. */
  const library = ({ backends, network, ...options } = {}) => {
    const warnings = []
    const notices = {
      ...onceEach((text) => Effect.sync(() => warnings.push(text))),
      inform: () => Effect.void,
      progress: () => Effect.void
    }
    const services = Effect.gen(function* () {
      const launch = LaunchProcess.capture({
        environment,
        cwd: path("project"),
        systemDirectory: path("etc"),
        ...options
      })
      const base = Context.make(Launch, launch).pipe(Context.add(Notices, notices))
      const replaced = backends && Context.get(yield* Effect.provide(Layer.build(backends), base), Backends)
      return yield* assemble(launch, notices, { backends: replaced, network })
    })
    const runtime = ManagedRuntime.make(Layer.scopedContext(services))
    closers.push(() => runtime.dispose())
    const inside = (effect, { profile, session = "main", approver, surface, user, yolo } = {}) =>
      effect.pipe(withSession({ id: session, approver, surface, user, yolo }), withProfile(profile))
    const run = (effect, where) => runtime.runPromise(inside(effect, where))
    return {
      warnings,
      runtime,
      inside,
      run,
      sh: (command, options) => run(runCommand(command, options), options),
      /** The error that the command fails with. */
      refusal: (command, options) => run(Effect.flip(runCommand(command, options)), options)
    }
  }

  return {
    path,
    write,
    environment,
    read: (relative) => fs.readFileSync(path(relative), "utf8"),
    exists: (relative) => fs.existsSync(path(relative)),
    start,
    hermes: (...args) => start(args).done,
    json: async (...args) => JSON.parse((await start(args).done).stdout),
    library,
    /** Hands the user's part of the world to an unprivileged user, whose id it returns. Root can read anything. */
    unprivileged: () => {
      if (!isRoot) return undefined
      for (const folder of ["home", "hermes", "project"]) {
        for (const entry of ["", ...fs.readdirSync(path(folder), { recursive: true })]) {
          fs.lchownSync(path(`${folder}/${entry}`), nobody, nobody)
        }
      }
      return nobody
    }
  }
}

/** Waits for a condition that another process will make true. */
export const eventually = async (condition) => {
  for (let tries = 0; tries < 400; tries++) {
    if (await condition()) return
    await sleep(50)
  }
  throw new Error(`Never true: ${condition}`)
}

let sleepers = 0

/** A `sleep` that no other process is, and a way to see from the host whether it runs, in whatever sandbox. */
export const sleeper = () => {
  const seconds = `300.${process.pid}${String(++sleepers).padStart(4, "0")}`
  const commandLine = (pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, "latin1")
    } catch {
      return ""
    }
  }
  const pids = () =>
    fs.readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && commandLine(pid).endsWith(`sleep\0${seconds}\0`))
  const count = () => pids().filter((pid) => /^(\S*\/)?sleep\0/.test(commandLine(pid))).length
  return { command: `sleep ${seconds}`, count }
}
