/** What a policy promises a command besides its variables: a home that exists, and the credential files. */

import { existsSync, mkdirSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { runsOnHost } from "../../domain/sandbox/kinds.js"
import type { Notices } from "../../services/Notices.js"
import { causeOf } from "../os/systemError.js"
import type { CredentialSync } from "./CredentialSync.js"
import type { ShellHost } from "./SessionShells.js"

const makeHome = (backend: string, home: string): Effect.Effect<void, BackendFailed> =>
  Effect.try({
    try: () => void mkdirSync(home, { recursive: true, mode: 0o700 }),
    catch: (error) =>
      new BackendFailed({
        backend,
        reason: `cannot create ${home} (${causeOf(error)}). Create it, or set terminal.home_mode to real.`
      })
  })

/** The policy cannot know of a login that the backend reads from a file. */
const keepLoginHome = (
  { backend, environment }: TerminalPolicy,
  { sandbox: { holdsLogin } }: ShellHost
): Effect.Effect<void, BackendFailed> => {
  const [name] = (holdsLogin && [...environment].find(([, value]) => holdsLogin(Redacted.value(value)))) ?? []
  if (name === undefined) return Effect.void
  const reason = `${name} holds the login that this backend itself uses, which no command may have. Remove its grant, or give it a credential of its own.`
  return new BackendFailed({ backend, reason })
}

export class SandboxSetup {
  private sync: CredentialSync | undefined
  /** A policy that grants no file, and under which none is left in the sandbox. */
  private settled: TerminalPolicy | undefined

  constructor(
    private readonly shellHost: ShellHost,
    private readonly notices: Notices["Type"]
  ) {}

  /** `shell` stands for the warm shell. */
  provide(policy: TerminalPolicy, shell: object): Effect.Effect<void, BackendFailed> {
    const { sandbox, profileHome, credentialFiles: files } = policy
    if (runsOnHost(sandbox.backend))
      return profileHome === undefined ? Effect.void : makeHome(sandbox.backend, profileHome)
    if (policy === this.settled) return Effect.void
    return Effect.gen(this, function* () {
      yield* keepLoginHome(policy, this.shellHost)
      if (files.paths.length > 0 || this.sync !== undefined || existsSync(files.state)) {
        const { CredentialSync } = yield* Effect.promise(() => import("./CredentialSync.js"))
        this.sync ??= new CredentialSync(this.shellHost, this.notices)
        yield* this.sync.update(policy, shell)
      }
      this.settled = files.paths.length === 0 ? policy : undefined
    })
  }
}
