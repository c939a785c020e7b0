/** How a container says whose it is. Hermes Agent's labels start with `hermes-`, so neither product finds the other's. */
import { createHash } from "node:crypto"
import type { DockerSpec } from "../../../domain/sandbox/docker/DockerSpec.js"
import type { Ownership } from "../../../domain/sandbox/SandboxRecord.js"

export type Labels = Readonly<Record<string, string>>

/** The path and the inode number of each host directory behind the workspace. */
export type Storage = ReadonlyArray<readonly [path: string, inode: string]>

export const label = {
  identity: "hermes.sandbox",
  installation: "hermes.installation",
  digest: "hermes.digest",
  owner: "hermes.owner",
  lifetime: "hermes.lifetime",
  image: "hermes.image",
  storage: "hermes.storage"
} as const

/** Every one is always set, so none can come from the image. */
export const labelsFor = (
  spec: DockerSpec,
  { installation, digest, owner }: Ownership,
  storage: Storage,
  mounts: ReadonlyArray<object> = []
): Labels => ({
  // A deleted workspace stays mounted in its old container, which therefore must not be found again.
  [label.identity]: createHash("sha256")
    .update(JSON.stringify([digest, storage, ...mounts]))
    .digest("hex"),
  [label.installation]: installation,
  [label.digest]: digest,
  [label.owner]: owner,
  [label.lifetime]: spec.lifetime,
  [label.image]: spec.image,
  [label.storage]: JSON.stringify(storage)
})

export const nameFrom = (labels: Labels): string => `hermes-${labels[label.identity]?.slice(0, 20)}`
