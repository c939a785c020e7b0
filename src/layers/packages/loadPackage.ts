/** Loads an optional package, and installs it first where that is allowed. It fails with the cause and the fix. */
import { existsSync } from "node:fs"
import { dirname } from "node:path"
import { pathToFileURL } from "node:url"
import * as Effect from "effect/Effect"
import type { SdkInstalls } from "../../domain/sandbox/SdkInstalls.js"
import type { Launch } from "../../services/Launch.js"
import type { Notices } from "../../services/Notices.js"
import { importModule } from "../os/importModule.js"
import { codeOf, messageOf } from "../os/systemError.js"
import { installSdk } from "./installSdk.js"
import type { SdkName } from "./sdks.js"
import { entryOf, sdks } from "./sdks.js"

export interface InstallSource {
  readonly launch: Launch["Type"]
  readonly notices: Notices["Type"]
  readonly installs: SdkInstalls
}

const firstLine = (error: unknown): string => messageOf(error).split("\n")[0] ?? ""

/** `Sdk` is the package's type, from `typeof import(…)`. A copy beside hermes wins. With no `source`, only that is found. */
export const loadPackage = <Sdk>(sdk: SdkName, source: InstallSource | undefined): Effect.Effect<Sdk, string> => {
  const { name, version, exported } = sdks[sdk]
  const failed = (cause: string, note = ""): string =>
    `its SDK ${cause}. Run \`npm install ${name}@${version}\` where hermes is installed, with -g if that is global.${note}`
  const load = (specifier: string): Effect.Effect<Sdk, unknown> =>
    Effect.tryPromise({ try: () => importModule(specifier) as Promise<Sdk>, catch: (error) => error })

  const onDemand = (lack: string): Effect.Effect<Sdk, string> =>
    Effect.gen(function* () {
      if (source === undefined) return yield* Effect.fail(failed(lack))
      const { launch, notices, installs } = source
      const entry = entryOf(launch.host.root, sdk)
      if (!existsSync(entry)) {
        if (installs === "not now")
          return yield* Effect.fail(
            failed(lack, " While security.allow_lazy_installs is on, its first use under a sound policy installs it.")
          )
        if (installs === "off")
          return yield* Effect.fail(
            failed(lack, " Not done for you: lazy installs disabled (security.allow_lazy_installs=false).")
          )
        yield* notices.inform(`Installing ${name}@${version} in ${dirname(entry)}.`)
        yield* Effect.mapError(installSdk(sdk, launch.host.root, launch.environment), (cause) =>
          failed(lack, ` Installing it on demand failed: ${cause}.`)
        )
      }
      return yield* Effect.mapError(load(pathToFileURL(entry).href), (error) =>
        failed(`does not load (${firstLine(error)})`, ` Or delete ${dirname(entry)}.`)
      )
    })

  return Effect.matchEffect(load(name), {
    onSuccess: (loaded) =>
      exported in (loaded as object)
        ? Effect.succeed(loaded)
        : onDemand(`is not installed: the package ${name} that is here has no ${exported}`),
    onFailure: (error) =>
      codeOf(error) === "ERR_MODULE_NOT_FOUND" && messageOf(error).includes(`'${name}'`)
        ? onDemand("is not installed")
        : Effect.fail(failed(`does not load (${firstLine(error)})`))
  })
}
