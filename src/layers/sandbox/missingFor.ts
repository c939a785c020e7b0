/** What each backend needs of this machine and of the profile, as far as files and variables tell. */
import { accessSync, constants, existsSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { SandboxSpec } from "../../domain/sandbox/SandboxSpec.js"
import { isRegistryAddress } from "../../domain/sandbox/singularity/SingularitySpec.js"
import { codeOf } from "../os/systemError.js"
import { ownModuleFolders } from "../packages/installedIn.js"
import type { HostedBackend } from "../packages/sdks.js"
import { entryOf, sdks } from "../packages/sdks.js"
import { findPrograms } from "./bubblewrap/programs.js"
import { findEngine } from "./docker/findEngine.js"
import { loadPlugin } from "./plugin/loadPlugin.js"
import { findLauncher } from "./singularity/launcher.js"

const reasonOf = <A>(
  search: Effect.Effect<A, BackendFailed>,
  check: (found: A) => Array<string> = () => []
): Effect.Effect<Array<string>> => Effect.match(search, { onFailure: ({ reason }) => [reason], onSuccess: check })

const socketAt = (address: string): Array<string> => {
  const path = /^unix:\/\/(.*)$/.exec(address)?.[1]
  try {
    if (path !== undefined) accessSync(path, constants.W_OK)
    return []
  } catch (error) {
    return codeOf(error) === "EACCES"
      ? [`you may not use the socket ${path}. Join its group, or use rootless Docker.`]
      : [`there is no socket at ${path}. Start Docker or Podman's service, or correct DOCKER_HOST.`]
  }
}

/** Looks where an import by the running program would. To load the three SDKs would take seconds. */
const sdkOf = (backend: HostedBackend, root: string): Array<string> => {
  const { name, version } = sdks[backend]
  const isInstalled = [
    ...ownModuleFolders().map((folder) => `${folder}/${name}/package.json`),
    entryOf(root, backend)
  ].some(existsSync)
  return isInstalled
    ? []
    : [`its SDK is not installed. Run \`npm install ${name}@${version}\` where hermes is installed.`]
}

const login = (isThere: boolean, variables: string): Array<string> =>
  isThere ? [] : [`no credentials. Set ${variables} in the profile's .env.`]

export const missingFor = (spec: SandboxSpec, root: string): Effect.Effect<ReadonlyArray<string>> => {
  switch (spec.backend) {
    case "local":
    case "ssh":
      return Effect.succeed([])
    case "bubblewrap":
      return reasonOf(findPrograms)
    case "docker":
      return reasonOf(findEngine(spec.client), ({ address }) => socketAt(address))
    case "singularity":
      return reasonOf(findLauncher(spec.path), () =>
        isRegistryAddress(spec.image) || existsSync(spec.image)
          ? []
          : [`there is no image at ${spec.image}. Correct terminal.singularity_image.`]
      )
    case "modal":
      return Effect.sync(() => [
        ...sdkOf("modal", root),
        ...login(
          Object.values(Redacted.value(spec.credentials)).every(Boolean),
          "MODAL_TOKEN_ID and MODAL_TOKEN_SECRET"
        )
      ])
    case "daytona":
      return Effect.sync(() => [...sdkOf("daytona", root), ...login(spec.credentials !== undefined, "DAYTONA_API_KEY")])
    case "vercel_sandbox":
      return Effect.sync(() => [
        ...sdkOf("vercel_sandbox", root),
        ...login(spec.credentials !== undefined, "VERCEL_TOKEN, VERCEL_TEAM_ID and VERCEL_PROJECT_ID")
      ])
    case "plugin":
      return Effect.forEach(spec.plugins, (entry) =>
        Effect.promise(async () => {
          const { fault } = await loadPlugin(entry)
          return fault === undefined ? [] : [`The plugin ${entry.name} ${fault}.`]
        })
      ).pipe(Effect.map((faults) => faults.flat()))
  }
}
