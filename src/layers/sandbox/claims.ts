/**
 * Names sandboxes, and records which process holds which. A hold is an empty file named after the sandbox and the
 * process, so it lapses with its holder's death.
 */

import { createHash } from "node:crypto"
import { mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs"
import { hostname } from "node:os"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Host } from "../../domain/host/Host.js"
import { inventoried } from "../../domain/sandbox/kinds.js"
import type { SandboxKey, SandboxSpec } from "../../domain/sandbox/SandboxSpec.js"
import { identityOf } from "../../domain/sandbox/SandboxSpec.js"
import type { Claim } from "../../services/sandbox/Backends.js"
import { attempt } from "../os/attempt.js"
import { isRunning, processSpace } from "../os/processes.js"
import { randomHex } from "../os/random.js"

const renewMillis = 60_000
/** Decides where the holder cannot be seen, as in another container. */
const lapsedMillis: number = 5 * renewMillis

const hash = (parts: ReadonlyArray<unknown>, length: number): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, length)

/** Two machines may share one engine or one vendor account. */
export const installationOf = ({ uid, root }: Pick<Host, "uid" | "root">): string =>
  hash([attempt(() => readFileSync("/etc/machine-id", "utf8").trim()) || hostname(), uid, root], 16)

const holdsIn = ({ root }: Host): string => `${root}/runtime/sandbox-holds`

const tracesIn = ({ root }: Host): string => `${root}/runtime/sandbox-backends`

/** An empty file that says where an owner may have sandboxes, whatever its `terminal.backend` is by now. */
export const traceOf = (host: Host, backend: string, owner: string): string =>
  `${tracesIn(host)}/${backend}@${hash([owner], 16)}`

const isLive = (directory: string, hold: string): boolean => {
  const [, pid, space] = hold.split("@")
  const age = Date.now() - (attempt(() => statSync(`${directory}/${hold}`).mtimeMs) ?? 0)
  const live = space === processSpace() ? isRunning(Number(pid)) : age < lapsedMillis
  if (!live) attempt(() => rmSync(`${directory}/${hold}`))
  return live
}

/** The live holds on a sandbox. It clears away those of dead processes. */
export const holdsOn = (host: Host, digest: string): Array<string> =>
  (attempt(() => readdirSync(holdsIn(host))) ?? []).filter(
    (hold) => isLive(holdsIn(host), hold) && hold.startsWith(`${digest}@`)
  )

interface Hold {
  readonly name: string
  readonly drop: () => void
}

/** Where the root is read-only no hold is written, and no other process of this installation can prune either. */
const holdOn = (host: Host, digest: string, trace?: string): Effect.Effect<Hold, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => {
      const name = [digest, process.pid, processSpace(), randomHex(16)].join("@")
      const write = (): void =>
        attempt(() => {
          mkdirSync(holdsIn(host), { recursive: true, mode: 0o700 })
          writeFileSync(`${holdsIn(host)}/${name}`, "")
          if (trace === undefined) return
          mkdirSync(tracesIn(host), { recursive: true, mode: 0o700 })
          writeFileSync(trace, "")
        })
      write()
      const renewal = setInterval(write, renewMillis).unref()
      const drop = (): void => {
        clearInterval(renewal)
        attempt(() => rmSync(`${holdsIn(host)}/${name}`))
      }
      return { name, drop }
    }),
    ({ drop }) => Effect.sync(drop)
  )

const stageDigest = (stage: string): string => hash([attempt(() => realpathSync(stage)) ?? stage], 32)

/** Keeps `prune` from emptying the credential files that a sandbox mounts. */
export const holdStage = (host: Host, stage: string): Effect.Effect<void, never, Scope.Scope> =>
  Effect.asVoid(holdOn(host, stageDigest(stage)))

export const isStageHeld = (host: Host, stage: string): boolean => holdsOn(host, stageDigest(stage)).length > 0

export interface OwnClaim extends Claim {
  /** Comes before the backend lets go of the sandbox. */
  readonly beginLeaving: Effect.Effect<void>
}

export const claimFor = (host: Host, spec: SandboxSpec, key: SandboxKey): Effect.Effect<OwnClaim, never, Scope.Scope> =>
  Effect.gen(function* () {
    const installation = installationOf(host)
    const isShared = "lifetime" in spec && spec.lifetime === "persistent"
    const digest = hash([installation, key, identityOf(spec), isShared ? "" : randomHex(16)], 32)
    const trace = inventoried.includes(spec.backend) ? traceOf(host, spec.backend, key.owner) : undefined
    const hold = yield* holdOn(host, digest, trace)
    let isLeaving = false
    const hasCompany = (): boolean => holdsOn(host, digest).some((other) => other !== hold.name)
    // Two that leave at once would each leave the sandbox to the other. So one steps out first, and then looks again.
    const isHeldElsewhere = Effect.sync(() => {
      if (!hasCompany()) return false
      if (isLeaving) hold.drop()
      return hasCompany()
    })
    // If our own hold is missing, so may anyone's be.
    const isUnheld = (other: string): Effect.Effect<boolean> =>
      Effect.sync(() => holdsOn(host, digest).includes(hold.name) && holdsOn(host, other).length === 0)
    const beginLeaving = Effect.sync(() => {
      isLeaving = true
    })
    return { digest, installation, owner: key.owner, isHeldElsewhere, isUnheld, beginLeaving }
  })
