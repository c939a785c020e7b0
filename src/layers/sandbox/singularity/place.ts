/** One sandbox's directory on the host. It is private, and only `scratch` and the workspace are mounted from it. */

import { mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { hostname } from "node:os"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { nameFiles } from "../../../domain/network/proxyVariables.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Ownership } from "../../../domain/sandbox/SandboxRecord.js"
import type { SingularitySpec } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import { randomHex } from "../../os/random.js"
import { whyLinkRefused } from "../workspaceLinks.js"
import { failed, inStorage } from "./failed.js"

export interface Place {
  /** The name of the instance and of its directory. */
  readonly id: string
  readonly directory: string
  /** Holds `workspace` and `home`. */
  readonly storage: string
}

interface Label extends Ownership {
  readonly image: string
  readonly createdAt: number
}

/** What `label.json` says of a sandbox. */
export const Label: Schema.Schema<Label, string> = Schema.parseJson(
  Schema.Struct({
    digest: Schema.String,
    installation: Schema.String,
    owner: Schema.String,
    image: Schema.String,
    createdAt: Schema.Number
  })
)

export const instancesIn = ({ directory }: SingularitySpec): string => `${directory}/instances`

/**
 * In a user namespace of its own, root could mount the kernel's file systems, whose files it owns. The keyrings, which
 * no namespace hides, may hold the user's Kerberos tickets.
 */
const refusedCalls = "mount fsopen fsmount fspick move_mount open_tree mount_setattr keyctl add_key request_key"

const seccomp: string = JSON.stringify({
  defaultAction: "SCMP_ACT_ALLOW",
  architectures: process.arch === "x64" ? ["SCMP_ARCH_X86_64", "SCMP_ARCH_X86"] : [],
  syscalls: [{ names: refusedCalls.split(" "), action: "SCMP_ACT_ERRNO" }]
})

/** Apptainer splits paths at `,` and `:`, and finds its instances by a pattern that starts with their directory. */
const misread = /[,:*?[\\\p{Cc}]/u

const refuseMisread = (path: string): Effect.Effect<void, BackendFailed> => {
  const character = misread.exec(path)?.[0]
  return character === undefined
    ? Effect.void
    : failed(
        `Apptainer cannot use ${JSON.stringify(path)}, because of its ${JSON.stringify(character)}. Set terminal.sandbox_dir to a path without any of , : * ? [ \\`
      )
}

/** Makes a private directory, and gives its real path. */
export const usableDirectory = (path: string): Effect.Effect<string, BackendFailed> =>
  refuseMisread(path).pipe(
    Effect.andThen(
      inStorage(path, () => {
        mkdirSync(path, { recursive: true, mode: 0o700 })
        return realpathSync(path)
      })
    ),
    Effect.tap(refuseMisread)
  )

export const makePlace = (
  spec: SingularitySpec,
  { digest, installation, owner }: Ownership,
  image: string
): Effect.Effect<Place, BackendFailed> =>
  Effect.gen(function* () {
    const refusal = spec.storage && whyLinkRefused(spec.storage)
    if (refusal) return yield* failed(refusal)
    const id = `hermes-${randomHex(16)}`
    const directory = `${yield* usableDirectory(instancesIn(spec))}/${id}`
    const storage = spec.storage === undefined ? directory : yield* usableDirectory(spec.storage)
    const label: Label = { digest, installation, owner, image: spec.image, createdAt: Date.now() }
    yield* inStorage(spec.directory, () => {
      try {
        for (const path of [`${directory}/scratch`, `${storage}/home`, `${storage}/workspace`])
          mkdirSync(path, { recursive: true, mode: 0o700 })
        writeFileSync(`${directory}/label.json`, JSON.stringify(label))
        writeFileSync(`${directory}/seccomp.json`, seccomp)
        for (const [name, text] of Object.entries(nameFiles(hostname()))) writeFileSync(`${directory}/${name}`, text)
        // Apptainer could take the image's own path for an address.
        symlinkSync(image, `${directory}/image`)
      } catch (error) {
        rmSync(directory, { recursive: true, force: true })
        throw error
      }
    })
    return { id, directory, storage }
  })
