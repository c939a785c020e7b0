import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { ServiceFile } from "../../domain/gateway/serviceFiles.js"
import { signature } from "../../domain/gateway/serviceFiles.js"
import { replaceFile, writing } from "../os/replaceFile.js"

/** Node and the running script, wherever a supervisor's PATH leads. */
export const ownProgram = (): Array<string> => [process.execPath, fs.realpathSync(process.argv[1] ?? ".")]

export const usualSupervisor: "launchd" | "systemd" = process.platform === "darwin" ? "launchd" : "systemd"

/** The paths of those that exist. */
export const installed = (directory: string, files: ReadonlyArray<ServiceFile>): Effect.Effect<Array<string>> =>
  Effect.sync(() => files.map(({ path }) => `${directory}/${path}`).filter((path) => fs.existsSync(path)))

/** The paths of those that something else wrote. */
export const foreignAmong = (
  directory: string,
  files: ReadonlyArray<ServiceFile>
): Effect.Effect<Array<string>, WriteFailed> =>
  Effect.flatMap(installed(directory, files), (paths) =>
    writing(directory, () => paths.filter((path) => !fs.readFileSync(path, "utf8").includes(signature)))
  )

/** A file that is not ours is kept beside it as `.bak`. */
export const writeService = (directory: string, files: ReadonlyArray<ServiceFile>): Effect.Effect<void, WriteFailed> =>
  Effect.gen(function* () {
    const foreign = yield* foreignAmong(directory, files)
    for (const path of foreign) yield* writing(path, () => fs.renameSync(path, `${path}.bak`))
    for (const { path, text, mode } of files) {
      const target = `${directory}/${path}`
      yield* writing(target, () => fs.mkdirSync(dirname(target), { recursive: true }))
      yield* replaceFile(target, text)
      yield* writing(target, () => fs.chmodSync(target, mode))
    }
  })

/** s6 does not start a service whose directory holds a file named `down`. */
export const setDown = (service: string, isDown: boolean): Effect.Effect<void, WriteFailed> =>
  writing(service, () => {
    fs.mkdirSync(service, { recursive: true })
    if (isDown) fs.writeFileSync(`${service}/down`, "")
    else fs.rmSync(`${service}/down`, { force: true })
  })
