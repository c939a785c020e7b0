/** The host's files that one run's sandbox mounts besides the project. */
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { orBlock } from "../../domain/guard/hookCommand.js"
import { waitSeconds } from "../../domain/guard/ToolCall.js"
import { RunFailed } from "../../domain/run/errors.js"
import type { RunPolicy } from "../../domain/run/RunPolicy.js"
import { systemDirectories } from "../../domain/sandbox/bubblewrap/bubblewrapRun.js"
import type { ProjectSpec } from "../../domain/sandbox/project/ProjectSpec.js"
import type { RunMount } from "../../domain/sandbox/RunSupport.js"
import { runFolder } from "../guard/enclosingRun.js"
import { attempt } from "../os/attempt.js"
import { isRunning, processSpace } from "../os/processes.js"
import { randomHex } from "../os/random.js"
import { causeOf } from "../os/systemError.js"
import { namesIn, realPathOf } from "../sandbox/project/files.js"
import { folderFor } from "../sandbox/project/planGit.js"
import { openFolder } from "./agentFolders.js"
import { guardScript } from "./scripts.js"

export interface RunFiles {
  readonly mounts: ReadonlyArray<RunMount>
  readonly variables: ReadonlyArray<readonly [string, string]>
}

const loginSyncMillis = 1000

const trying = <A>(action: () => A): Effect.Effect<A, RunFailed> =>
  Effect.try({
    try: action,
    catch: (error) => {
      if (error instanceof RunFailed) return error
      const { path = "its files" } = error as { readonly path?: string }
      return new RunFailed({
        reason: `the run cannot use ${path} (${causeOf(error)}). Make that path yours and writable.`
      })
    }
  })

const remove = (path: string): void => void attempt(() => fs.rmSync(path, { recursive: true, force: true }))

/** Those of runs that were killed go first. */
const makeFolder = (root: string): string => {
  const [parent, space] = [`${root}/runtime/runs`, processSpace()]
  for (const name of namesIn(parent)) {
    const [pid, , ...rest] = name.split("-")
    if (rest.join("-") === space && !isRunning(Number(pid))) remove(`${parent}/${name}`)
  }
  const folder = `${parent}/${process.pid}-${randomHex(8)}-${space}`
  fs.mkdirSync(`${folder}/shown`, { recursive: true, mode: 0o700 })
  return fs.realpathSync.native(folder)
}

/** A sandbox without the host's home gets the user's name for commits, and nothing else of their git config. */
const gitConfigFor = ({ homes: [home] }: ProjectSpec): string => {
  const env = { HOME: home, PATH: [...systemDirectories, "/opt/homebrew/bin"].join(":") }
  const args = ["config", "--global", "--includes", "--get-regexp", String.raw`^user\.(name|email)$`]
  const found = spawnSync("git", args, { cwd: "/", env, encoding: "utf8" }).stdout ?? ""
  const lines = [...found.matchAll(/^user\.(\w+) (.*)$/gm)].map(([, key, value]) => `${key} = ${JSON.stringify(value)}`)
  return ["[safe]", "directory = *", "[user]", ...lines, ""].join("\n")
}

export const openRunFiles = (
  policy: RunPolicy,
  project: ProjectSpec
): Effect.Effect<RunFiles, RunFailed, Scope.Scope> =>
  Effect.gen(function* () {
    const { agent, folders, support, approvals } = policy
    const hasHostPaths = support.home === undefined
    const folder = yield* Effect.acquireRelease(
      trying(() => makeFolder(project.root)),
      (path) => Effect.sync(() => remove(path))
    )
    yield* trying(() => {
      fs.writeFileSync(`${folder}/shown/guard`, guardScript)
      if (!hasHostPaths) fs.writeFileSync(`${folder}/shown/gitconfig`, gitConfigFor(project))
    })
    const stores = `${project.storage}/${folderFor(realPathOf(project.directory) ?? project.directory)}/agents`
    const hook = {
      command: `/usr/bin/env -u BASH_ENV -u SHELLOPTS bash ${runFolder}/guard ${agent}${orBlock}`,
      // An agent lets a call through when its hook times out, so it must outwait the person. A timer holds 24 days.
      seconds: Math.min(Math.ceil(approvals.timeoutSeconds) * 4 + waitSeconds.agent, 2_000_000)
    }
    const opened = yield* Effect.forEach(folders, (placed, at) => {
      const store = `${stores}/${policy.backend}-${agent}-${at}`
      return Effect.acquireRelease(
        trying(() => openFolder(placed, { project, store, drafts: `${folder}/${at}`, hasHostPaths, hook })),
        ({ logins }) => Effect.forEach(logins, (login) => Effect.sync(() => login.close()))
      )
    })
    const sync = (): void => {
      for (const login of opened.flatMap(({ logins }) => logins)) login.sync()
    }
    yield* Effect.acquireRelease(
      Effect.sync(() => setInterval(sync, loginSyncMillis)),
      (timer) => Effect.sync(() => clearInterval(timer))
    )
    return {
      mounts: [
        { source: `${folder}/shown`, target: runFolder, isWritable: false },
        ...opened.flatMap(({ mounts }) => mounts)
      ],
      variables: hasHostPaths ? [] : [["GIT_CONFIG_SYSTEM", `${runFolder}/gitconfig`]]
    }
  })
