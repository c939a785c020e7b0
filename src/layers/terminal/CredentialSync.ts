/** Keeps the credential files in one session's sandbox as the policy and the host have them, whatever the backend. */

import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { stageOf } from "../../domain/sandbox/credentialFiles.js"
import { backendKind } from "../../domain/sandbox/kinds.js"
import { identityOf } from "../../domain/sandbox/SandboxSpec.js"
import type { Notices } from "../../services/Notices.js"
import { installationOf } from "../sandbox/claims.js"
import type { Credential } from "../sandbox/credentials/readCredentials.js"
import { readCredentials } from "../sandbox/credentials/readCredentials.js"
import { sendCredentials } from "../sandbox/credentials/sendCredentials.js"
import { updateStage } from "../sandbox/credentials/stage.js"
import { digestOf } from "../sandbox/credentials/syncScript.js"
import type { ShellHost } from "./SessionShells.js"

/** An empty file on the host that says that a sandbox may hold our files, so that any process can withdraw them. */
const receiptFor = ({ sandbox, credentialFiles }: TerminalPolicy): string => {
  const place = backendKind(sandbox.backend).account?.(sandbox) ?? identityOf(sandbox)
  return `${credentialFiles.state}/sent-${digestOf(JSON.stringify(place)).slice(0, 32)}`
}

export class CredentialSync {
  /** What the last complete sync was of. */
  private synced: ReadonlyArray<unknown> = []
  private hasSent = false

  constructor(
    private readonly shellHost: ShellHost,
    private readonly notices: Notices["Type"]
  ) {}

  /** `shell` stands for the warm shell. Where that is new, the sandbox may be too. */
  update(policy: TerminalPolicy, shell: object): Effect.Effect<void, BackendFailed> {
    return Effect.gen(this, function* () {
      const files = policy.credentialFiles
      const { holdsLogin } = this.shellHost.sandbox
      const holdsProviderKey = (text: string): boolean => files.holdsProviderKey(text) || holdsLogin?.(text) === true
      const { found, warnings } = readCredentials({ ...files, holdsProviderKey })
      const more = backendKind(policy.sandbox.backend).mountCredentials
        ? yield* Effect.as(updateStage(policy.backend, stageOf(files), found), [])
        : yield* this.send(policy, found, shell)
      for (const warning of [...warnings, ...more]) yield* this.notices.warn(files.redact(warning))
    })
  }

  private send(
    policy: TerminalPolicy,
    found: ReadonlyArray<Credential>,
    shell: object
  ): Effect.Effect<ReadonlyArray<string>, BackendFailed> {
    return Effect.gen(this, function* () {
      const files = policy.credentialFiles
      const wanted = [files, shell, JSON.stringify(found.map(({ path, content }) => [path, digestOf(content)]))]
      if (wanted.every((part, index) => part === this.synced[index])) return []
      const receipt = receiptFor(policy)
      if (found.length === 0 && !this.hasSent && !fs.existsSync(receipt)) return []
      this.synced = []
      this.hasSent = true
      // In a read-only profile, only this session can withdraw the last file.
      yield* Effect.ignore(
        Effect.try(() => {
          fs.mkdirSync(files.state, { recursive: true, mode: 0o700 })
          fs.writeFileSync(receipt, "")
        })
      )
      const owner = digestOf(JSON.stringify([installationOf(files.host), files.directory])).slice(0, 16)
      const warnings = yield* sendCredentials(this.shellHost, owner, found)
      // What was in the way may be gone by the next command.
      if (warnings.length > 0) return warnings
      this.synced = wanted
      this.hasSent = found.length > 0
      if (!this.hasSent) yield* Effect.ignore(Effect.try(() => fs.rmSync(receipt)))
      return []
    })
  }
}
