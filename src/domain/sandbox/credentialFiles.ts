/** Which files of a profile its sandbox gets, and by which way. */

import type { Host } from "../host/Host.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { credentialLimits, entryRefusal, notPassed, plainPath } from "./credentialPaths.js"
import { backendKind, runsOnHost } from "./kinds.js"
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

/** Adds files to a policy. It can be applied again, for a grant that is one session's alone. */
export const grantFiles = <Policy extends Grantee>(policy: Policy, entries: ReadonlyArray<string>): Policy => {
  const { sandbox, credentialFiles: files } = policy
  if (entries.length === 0 || runsOnHost(sandbox.backend)) return policy
  const paths = new Set(files.paths)
  const warnings = [...policy.warnings]
  const mounting = "credentialStage" in sandbox ? undefined : backendKind(sandbox.backend)
  const taken = mounting?.mountInTheWay?.(sandbox, inContainers)
  for (const entry of entries) {
    const isFull = paths.size >= credentialLimits.files && !paths.has(plainPath(entry))
    const refusal =
      entryRefusal(entry) ??
      (isFull ? `a sandbox gets at most ${credentialLimits.files}` : undefined) ??
      (taken && `your mount at ${taken} is in the way. Move it out of ${inContainers}`)
    if (refusal === undefined) paths.add(plainPath(entry))
    else warnings.push(files.redact(notPassed(entry, refusal)))
  }
  const mount = { source: stageOf(files), target: inContainers }
  return {
    ...policy,
    sandbox: paths.size === 0 ? sandbox : (mounting?.mountCredentials?.(sandbox, mount) ?? sandbox),
    credentialFiles: { ...files, paths: [...paths] },
    warnings
  }
}
