import * as Redacted from "effect/Redacted"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"

/** Whether each session has a sandbox of its own. */
export const isExclusive = ({ sandbox }: TerminalPolicy): boolean =>
  "lifetime" in sandbox && sandbox.lifetime === "session"

const fingerprints = new WeakMap<TerminalPolicy, string>()

const fingerprintOf = (policy: TerminalPolicy): string => {
  const known = fingerprints.get(policy)
  if (known !== undefined) return known
  const { owner, sandbox } = policy
  const credentials = "credentials" in sandbox && Redacted.isRedacted(sandbox.credentials) && sandbox.credentials
  const fingerprint = JSON.stringify([owner, sandbox, credentials && Redacted.value<unknown>(credentials)])
  fingerprints.set(policy, fingerprint)
  return fingerprint
}

/** The whole spec is in it, so a sandbox made under another policy is never reused. It never leaves memory. */
export const poolKey = (policy: TerminalPolicy, session: number): string =>
  isExclusive(policy) ? `${session}${fingerprintOf(policy)}` : fingerprintOf(policy)
