/** Which files of a profile its sandbox gets, and by which way. */

import { isMountedWithin } from "../config/Volume.js"
import type { Host } from "../host/Host.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { credentialLimits, entryRefusal, notPassed, plainPath } from "./credentialPaths.js"
import type { SandboxSpec } from "./SandboxSpec.js"

export interface CredentialFiles {
  /** Relative to the profile. What they lead to is judged each time that they are read. */
  readonly paths: ReadonlyArray<string>
  /** The profile's. */
  readonly directory: string
  /** A private directory of the profile. Until a file has been handed over, it does not exist. */
  readonly state: string
  /** With the directory, it tells our files in a remote account from anyone else's. */
  readonly host: Pick<Host, "uid" | "root">
  readonly holdsProviderKey: (text: string) => boolean
  readonly redact: (text: string) => string
}

/** The part of a policy that a grant of files changes. */
interface Grantee {
  readonly sandbox: SandboxSpec
  readonly credentialFiles: CredentialFiles
  readonly warnings: ReadonlyArray<string>
}

const inContainers = "/root/.hermes"

export const stateIn = (profileDirectory: string): string => `${profileDirectory}/runtime/credentials`

export const noCredentialFiles = ({ profile, host, resolution }: PolicyInput): CredentialFiles => ({
  paths: [],
  directory: profile.directory,
  state: stateIn(profile.directory),
  host: { uid: host.uid, root: host.root },
  holdsProviderKey: resolution.holdsProviderKey,
  redact: resolution.redact
})

/** The copies that a sandbox on this machine mounts. Each profile has its own, so two never share such a sandbox. */
export const stageOf = ({ state }: Pick<CredentialFiles, "state">): string => `${state}/files`

export const mountsCredentials = ({ backend }: SandboxSpec): boolean =>
  backend === "docker" || backend === "singularity" || backend === "bubblewrap"

/** An engine cannot put a second mount at ours, or make a mount point in it. */
const mountInTheWay = (spec: SandboxSpec): string | undefined =>
  spec.backend === "docker" && spec.credentialStage === undefined
    ? [...spec.volumes.map(({ target }) => target), ...Object.keys(spec.tmpfs)].find((target) =>
        isMountedWithin(target, inContainers)
      )
    : undefined

const withStage = (spec: SandboxSpec, credentialStage: string): SandboxSpec => {
  if ("credentialStage" in spec) return spec
  const mount = { source: credentialStage, target: inContainers }
  if (spec.backend === "docker")
    return { ...spec, credentialStage, volumes: [...spec.volumes, { ...mount, options: "ro" }] }
  if (spec.backend === "singularity") return { ...spec, credentialStage, readOnly: [...spec.readOnly, mount] }
  return spec.backend === "bubblewrap" ? { ...spec, credentialStage } : spec
}

/** Adds files to a policy. It can be applied again, for a grant that is one session's alone. */
export const grantFiles = <Policy extends Grantee>(policy: Policy, entries: ReadonlyArray<string>): Policy => {
  const { sandbox, credentialFiles: files } = policy
  if (entries.length === 0 || sandbox.backend === "local") return policy
  const paths = new Set(files.paths)
  const warnings = [...policy.warnings]
  const taken = mountInTheWay(sandbox)
  for (const entry of entries) {
    const isFull = paths.size >= credentialLimits.files && !paths.has(plainPath(entry))
    const refusal =
      entryRefusal(entry) ??
      (isFull ? `a sandbox gets at most ${credentialLimits.files}` : undefined) ??
      (taken && `your mount at ${taken} is in the way. Move it out of ${inContainers}`)
    if (refusal === undefined) paths.add(plainPath(entry))
    else warnings.push(files.redact(notPassed(entry, refusal)))
  }
  return {
    ...policy,
    sandbox: paths.size === 0 ? sandbox : withStage(sandbox, stageOf(files)),
    credentialFiles: { ...files, paths: [...paths] },
    warnings
  }
}
