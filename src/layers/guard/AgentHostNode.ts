import { execFile } from "node:child_process"
import * as fs from "node:fs"
import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { HookReply } from "../../domain/guard/ToolCall.js"
import { agentFolders, nestedAgentFolders } from "../../domain/host/agentFiles.js"
import { defaultProfile, profileAt, profileName } from "../../domain/host/Profile.js"
import type { Replacement } from "../../services/guard/AgentHost.js"
import { AgentHost } from "../../services/guard/AgentHost.js"
import { Launch } from "../../services/Launch.js"
import { withLock } from "../os/lock.js"
import { readFile } from "../os/readFile.js"
import { replaceFile, writeTarget, writing } from "../os/replaceFile.js"
import { agentDisk } from "./agentDisk.js"

/** Whatever the umask. */
const makeShared = (directory: string): void => {
  if (fs.existsSync(directory)) return
  makeShared(dirname(directory))
  fs.mkdirSync(directory)
  fs.chmodSync(directory, 0o755)
}

const stillHolds = (path: string, before: Uint8Array | undefined): boolean => {
  const now = readFile(path)
  return before === undefined ? now.state === "absent" : now.state === "read" && Buffer.compare(now.bytes, before) === 0
}

const isOfAnAgent = (directory: string): boolean =>
  [...agentFolders, ...nestedAgentFolders].some((folder) => `${directory}/`.endsWith(`/${folder}`))

/** The folders that an install may have made on the way to its file. */
const isOnTheWay = (directory: string): boolean =>
  /\/(\.gemini\/extensions(\/hermes-guard(\/hooks)?)?|\.copilot\/hooks|(opencode|amp)\/plugins|\.pi\/agent(\/extensions)?|\.github)$/.test(
    directory
  )

/** It throws at the first directory that is not empty. */
const removeEmpty = (directory: string, isShared: boolean): void => {
  if (isShared || isOnTheWay(directory) || isOfAnAgent(directory)) fs.rmdirSync(directory)
  if (isOnTheWay(directory)) removeEmpty(dirname(directory), false)
}

/** It reads no settings, so that a hook can be removed from a profile that is broken. */
const profileDirectory = (root: string, named: string | undefined): string =>
  profileAt(root, profileName(named ?? agentDisk.text(`${root}/active_profile`) ?? "") ?? defaultProfile).directory

/** A project's own programs are left out. */
const nodesOn = (path = ""): Array<string> =>
  path
    .split(":")
    .filter((directory) => directory.startsWith("/") && !directory.includes("/node_modules/"))
    .map((directory) => resolve(directory, "node"))
    .filter((node) => fs.existsSync(node))

/** The one of uutils looks at its child only ten times a second, which would slow every call. */
const timeoutProgram = (): string | undefined =>
  ["/usr/bin/timeout"].find((path) => fs.existsSync(path) && !/cargo|uutils/.test(agentDisk.realPath(path)))

const replace = ({ path, before, after, isShared }: Replacement): Effect.Effect<void, WriteFailed> =>
  Effect.gen(function* () {
    const directory = dirname(path)
    if (isShared) yield* writing(path, () => makeShared(directory))
    const target = yield* writeTarget(path)
    const change = Effect.gen(function* () {
      const isLink = yield* writing(path, () => {
        if (!stillHolds(path, before)) throw new Error("another program has just changed it")
        return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === true
      })
      if (after === undefined && !isLink) return yield* writing(path, () => fs.rmSync(path))
      // A link is the user's, so it stays, and needs a file to lead to.
      yield* replaceFile(target, after ?? (path.endsWith(".json") ? "{}\n" : ""))
      if (isShared && before === undefined) yield* writing(path, () => fs.chmodSync(target, 0o644))
    })
    yield* withLock(target, change)
    if (after === undefined) yield* Effect.ignore(Effect.try(() => removeEmpty(directory, isShared)))
  })

const patienceMillis = 30_000

export const layer: Layer.Layer<AgentHost, never, Launch> = Layer.effect(
  AgentHost,
  Effect.map(Launch, ({ host, environment, profile }) => ({
    machine: {
      cwd: host.cwd,
      home: host.home,
      profile: profileDirectory(host.root, profile),
      isMac: process.platform === "darwin",
      environment
    },
    node: process.execPath,
    script: fs.realpathSync(process.argv[1] ?? "."),
    nodesOnPath: nodesOn(environment.PATH),
    startedAs: resolve(process.argv[1] ?? "."),
    timeoutProgram: timeoutProgram(),
    disk: agentDisk,
    read: (path) => Effect.sync(() => readFile(path)),
    replace,
    callHook: (command, input) =>
      Effect.async<HookReply | undefined>((resume, signal) => {
        const options = { env: environment, cwd: "/", timeout: patienceMillis, signal }
        const child = execFile("/bin/sh", ["-c", command], options, (error, stdout, stderr) => {
          const status = error === null ? 0 : error.code
          resume(Effect.succeed(typeof status === "number" ? { status, stdout, stderr } : undefined))
        })
        child.stdin?.on("error", () => {}).end(input)
      })
  }))
)
