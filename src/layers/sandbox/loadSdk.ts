import { existsSync } from "node:fs"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { ownModuleFolders } from "../packages/installedIn.js"
import type { InstallSource } from "../packages/loadPackage.js"
import { loadPackage } from "../packages/loadPackage.js"
import type { SdkName } from "../packages/sdks.js"
import { entryOf, sdks } from "../packages/sdks.js"

/** Without it, only an SDK beside hermes is found. */
export class OnDemand extends Context.Tag("hermes/OnDemand")<OnDemand, InstallSource>() {}

export const loadSdk = <Sdk>(backend: SdkName): Effect.Effect<Sdk, BackendFailed> =>
  Effect.serviceOption(OnDemand).pipe(
    Effect.flatMap((source) => loadPackage<Sdk>(backend, Option.getOrUndefined(source))),
    Effect.mapError((reason) => new BackendFailed({ backend, reason }))
  )

/** Looks where an import by the running program would. To load the three SDKs would take seconds. */
export const missingSdk = (sdk: SdkName, root: string): Array<string> => {
  const { name, version } = sdks[sdk]
  const isInstalled = [
    ...ownModuleFolders().map((folder) => `${folder}/${name}/package.json`),
    entryOf(root, sdk)
  ].some(existsSync)
  return isInstalled
    ? []
    : [`its SDK is not installed. Run \`npm install ${name}@${version}\` where hermes is installed.`]
}
