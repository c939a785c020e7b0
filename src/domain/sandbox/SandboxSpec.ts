import type * as Either from "effect/Either"
import type { backendKinds } from "./kinds.js"
import { backendKind } from "./kinds.js"

/**
 * Everything that shapes a sandbox. Two equal specs may share one; two others never do. A `Redacted` field is no part
 * of that comparison, but when one named `credentials` changes, the sandbox is opened again with the new ones.
 */
export type SandboxSpec = Either.Either.Right<ReturnType<(typeof backendKinds)[keyof typeof backendKinds]["spec"]>>

/** What tells apart the sandboxes of one spec. */
export interface SandboxKey {
  /** A profile's name, or `shared:` and a key. */
  readonly owner: string
  /** Stands for the session, in a sandbox that is its alone. */
  readonly session: number | undefined
}

/** What names a sandbox. Where it can, a change of the idle time or of the firewall's rules finds the same files. */
export const identityOf = (spec: SandboxSpec): object => {
  const { fixesIdleTime, updatesFirewall } = backendKind(spec.backend)
  return {
    ...spec,
    ...(!fixesIdleTime && { idleSeconds: undefined }),
    ...(updatesFirewall && "firewall" in spec && { firewall: true })
  }
}

export const describeSandbox = (spec: SandboxSpec): string => backendKind(spec.backend).describe(spec)
