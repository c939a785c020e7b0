/** One sandbox's certificate authority, and the files by which it is trusted there. Both are made on first need. */
import * as Effect from "effect/Effect"
import type { TerminalPolicy } from "../../../domain/policy/TerminalPolicy.js"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Sandbox } from "../../../services/sandbox/Backends.js"
import type { Authority, ServerIdentity } from "./Authority.js"
import type { Trust } from "./installTrust.js"
import { installTrust, ownTrustFiles } from "./installTrust.js"

const keyOf = (policy: TerminalPolicy): string => ownTrustFiles(policy).join("\0")

export class SandboxTrust {
  private authority: Promise<Authority> | undefined
  /** By the user's own CA files, which are part of a bundle. */
  private readonly installed = new Map<string, Trust>()
  private readonly lock: Effect.Semaphore = Effect.unsafeMakeSemaphore(1)

  constructor(
    private readonly sandbox: Sandbox,
    private readonly backend: string
  ) {}

  readonly identityFor = async (host: string): Promise<ServerIdentity> => (await this.load()).identityFor(host)

  /** Where the files for this policy are in the sandbox, if they are there. */
  folderFor(policy: TerminalPolicy): string | undefined {
    const trust = this.installed.get(keyOf(policy))
    return trust?.isAlive() ? trust.folder : undefined
  }

  install(policy: TerminalPolicy): Effect.Effect<string, BackendFailed> {
    return Effect.gen(this, function* () {
      const known = this.folderFor(policy)
      if (known !== undefined) return known
      const { certificate } = yield* Effect.promise(() => this.load())
      const trust = yield* installTrust(this.sandbox, this.backend, certificate, policy)
      this.installed.set(keyOf(policy), trust)
      return trust.folder
    }).pipe(this.lock.withPermits(1))
  }

  removeFiles(): void {
    for (const trust of this.installed.values()) trust.remove()
    this.installed.clear()
  }

  private load(): Promise<Authority> {
    this.authority ??= import("./Authority.js").then(({ makeAuthority }) => makeAuthority())
    return this.authority
  }
}
