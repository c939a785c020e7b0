import { execFile } from "node:child_process"
import { existsSync, lstatSync, readdirSync, rmSync, unlinkSync } from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Host } from "../../domain/host/Host.js"
import { stageOf, stateIn } from "../../domain/sandbox/credentialFiles.js"
import { WorkspaceFailed } from "../../domain/sandbox/Workspace.js"
import { Launch } from "../../services/Launch.js"
import { SandboxFiles } from "../../services/sandbox/SandboxFiles.js"
import { causeOf, codeOf } from "../os/systemError.js"
import { holdsOn, isStageHeld, traceOf } from "./claims.js"
import { updateStage } from "./credentials/stage.js"
import { removeDirectory } from "./singularity/instance.js"

/** `terminal.sandbox_dir` may name a directory whose `docker` folder holds the user's own things too. */
const isWorkspace = (path: string): boolean => {
  try {
    const entries = readdirSync(path)
    return entries.length > 0 && entries.every((entry) => entry === "home" || entry === "workspace")
  } catch {
    return false
  }
}

const workspacesBeside = (storage: string): Effect.Effect<Array<string>, WorkspaceFailed> => {
  const directory = dirname(storage)
  return Effect.try({ try: () => readdirSync(directory).sort(), catch: (error) => error }).pipe(
    Effect.map((names) =>
      names.map((name) => `${directory}/${name}`).filter((path) => path === storage || isWorkspace(path))
    ),
    Effect.catchAll((error) =>
      codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR"
        ? Effect.succeed([])
        : new WorkspaceFailed({ path: directory, doing: "list", reason: causeOf(error) })
    )
  )
}

/** `rm` copes with trees deeper than a path may be long, and with names that are not UTF-8. */
const removeTree = (path: string, signal: AbortSignal): Promise<void> =>
  new Promise((resolve, reject) => {
    const options = { cwd: "/", env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin", LC_ALL: "C" }, signal }
    execFile("/bin/sh", ["-c", `{ ${removeDirectory}; } 2>&1 | tail -n 1`, "sh", path], options, (error, said) =>
      existsSync(path) ? reject(error ?? new Error(said.split(": ").at(-1)?.trim() || "it is still there")) : resolve()
    )
  })

const deleteWorkspace = (path: string): Effect.Effect<void, WorkspaceFailed> =>
  Effect.tryPromise({
    try: async (signal) =>
      lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? unlinkSync(path) : removeTree(path, signal),
    catch: (error) => new WorkspaceFailed({ path, doing: "delete", reason: causeOf(error) })
  })

const entriesOf = (directory: string): Effect.Effect<Array<string>> =>
  Effect.try(() => readdirSync(directory).map((name) => `${directory}/${name}`)).pipe(Effect.orElseSucceed(() => []))

/** The next command copies the files again. The directory stays, since a kept container has it mounted. */
const emptyUnheldStages = (host: Host): Effect.Effect<void> =>
  Effect.gen(function* () {
    for (const directory of [host.root, ...(yield* entriesOf(`${host.root}/profiles`))]) {
      const stage = stageOf({ state: stateIn(directory) })
      const isOurs = yield* Effect.orElseSucceed(
        Effect.try(() => lstatSync(stage).isDirectory()),
        () => false
      )
      if (isOurs && !isStageHeld(host, stage)) yield* Effect.ignore(updateStage("", stage, []))
    }
  })

export const layer: Layer.Layer<SandboxFiles, never, Launch> = Layer.effect(
  SandboxFiles,
  Effect.map(Launch, ({ host }) => ({
    hasUsed: (backend, owner) => Effect.sync(() => existsSync(traceOf(host, backend, owner))),
    forget: (backend, owner) => Effect.ignore(Effect.try(() => rmSync(traceOf(host, backend, owner)))),
    clearStaleHolds: Effect.andThen(
      Effect.sync(() => holdsOn(host, "")),
      emptyUnheldStages(host)
    ),
    workspacesBeside,
    deleteWorkspace
  }))
)
