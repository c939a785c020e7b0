import { readdirSync } from "node:fs"
import { resolve } from "node:path"
import * as Effect from "effect/Effect"
import type { ConfigFiles } from "../../domain/config/files/SourceFile.js"
import { dotenvFormat, yamlFormat } from "../../domain/config/files/SourceFile.js"
import type { Managed } from "../../domain/config/Managed.js"
import { readManaged } from "../../domain/config/Managed.js"
import { filesOf } from "../../domain/host/Profile.js"
import type { ManagedScope } from "../../services/config/ManagedScope.js"
import type { Launch } from "../../services/Launch.js"
import { isWritable, mayExist } from "../os/attempt.js"
import { fileReader, look, whileUnchanged } from "./watchFile.js"

/** As one text, so that two looks compare. A directory that cannot be listed shows its faults in its files. */
const filesIn = (directory: string): string => {
  try {
    return readdirSync(directory, { withFileTypes: true })
      .flatMap((entry) => (entry.isDirectory() ? [] : entry.name))
      .join("/")
  } catch {
    return ""
  }
}

export const make = ({ environment, host, startedAt, systemDirectory }: Launch["Type"]): ManagedScope["Type"] => {
  const variable = environment.HERMES_MANAGED_DIR?.trim()
  const requested = variable ? resolve(host.cwd, variable) : systemDirectory
  const marker = `${systemDirectory}/enforce`
  const directoryNow = (): string => (requested === systemDirectory || mayExist(marker) ? systemDirectory : requested)

  const readerFor = whileUnchanged((directory: string): (() => Effect.Effect<Managed>) => {
    const message = `HERMES_MANAGED_DIR has no effect, because ${marker} exists.`
    const warnings = directory === requested ? [] : [{ file: requested, message }]
    let previous: Managed | undefined
    const read = whileUnchanged(
      (
        config: ConfigFiles["config"],
        env: ConfigFiles["env"],
        exists: boolean,
        enforce: boolean,
        files: string
      ): Managed => {
        previous = readManaged(
          { directory, exists, enforce, warnings, names: files.split("/") },
          { config, env },
          previous
        )
        return previous
      }
    )
    const readConfig = fileReader(yamlFormat, filesOf(directory).config, startedAt)
    const readEnv = fileReader(dotenvFormat, filesOf(directory).env, startedAt)
    let whenAbsent: Managed | undefined
    const readAll = Effect.gen(function* () {
      const [config, env] = [yield* readConfig(), yield* readEnv()]
      const exists = mayExist(`${directory}/.`)
      const managed = read(config, env, exists, mayExist(`${directory}/enforce`), exists ? filesIn(directory) : "")
      whenAbsent = !exists && config.state === "absent" && env.state === "absent" ? managed : undefined
      return managed
    })
    // A directory that still is not there holds no file.
    return () =>
      whenAbsent !== undefined && look(`${directory}/.`) === "absent" ? Effect.succeed(whenAbsent) : readAll
  })

  return {
    read: Effect.suspend(() => readerFor(directoryNow())()),
    writable: Effect.sync(() => [directoryNow(), ...Object.values(filesOf(directoryNow()))].filter(isWritable))
  }
}
