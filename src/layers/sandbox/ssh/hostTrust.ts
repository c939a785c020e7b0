/** Whether to trust the key that a host shows. */
import * as Effect from "effect/Effect"
import type { ServerHostKeyAlgorithm } from "ssh2"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Hop } from "../../../domain/sandbox/ssh/Hop.js"
import type { Notices } from "../../../services/Notices.js"
import { attempt } from "./failed.js"
import type { KnownKey } from "./knownHosts.js"
import { fingerprintOf, judgeHostKey, keysFor, recordHostKey } from "./knownHosts.js"

export interface HostTrust {
  readonly algorithms: Array<ServerHostKeyAlgorithm>
  /** Why the key is refused, if it is. */
  readonly objection: (key: Buffer) => string | undefined
  /** Records the key if it is new. Only for a server that has proved that it holds it. */
  readonly remember: (key: Buffer) => Effect.Effect<void, BackendFailed>
}

const hostKeyAlgorithms: ReadonlyArray<ServerHostKeyAlgorithm> = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256"
]

/** A server has several keys. Asking for a kind that we know keeps the others from looking like a change. */
const preferKnown = (known: ReadonlyArray<KnownKey>): Array<ServerHostKeyAlgorithm> => {
  const isKnown = (algorithm: string): boolean =>
    known.some(({ marker, type }) => marker === "" && type === (algorithm.startsWith("rsa-") ? "ssh-rsa" : algorithm))
  return [...hostKeyAlgorithms.filter(isKnown), ...hostKeyAlgorithms.filter((algorithm) => !isKnown(algorithm))]
}

const objectionTo = (
  { label, refusesNewHosts }: Hop,
  known: ReadonlyArray<KnownKey>,
  key: Buffer
): string | undefined => {
  const verdict = judgeHostKey(known, key)
  if (verdict.kind === "new" && refusesNewHosts)
    return `the host key of ${label} (${fingerprintOf(key)}) is not known, and StrictHostKeyChecking forbids a new one. Check the fingerprint, and add the key to known_hosts.`
  if (!("entry" in verdict)) return undefined
  const { file, line } = verdict.entry
  const [fact, fix] =
    verdict.kind === "changed"
      ? ["changed", `If you expected that, run: ssh-keygen -R '${label}' -f '${file}'`]
      : ["been revoked", "Ask its administrator."]
  return `the host key of ${label} has ${fact} (${fingerprintOf(key)}; see ${file}:${line}). Someone may be intercepting the connection. ${fix}`
}

export const hostTrust = (hop: Hop, notices: Notices["Type"]): Effect.Effect<HostTrust, BackendFailed> =>
  Effect.gen(function* () {
    const { label, recordIn } = hop
    const known = (yield* Effect.forEach(hop.knownHosts, (file) =>
      attempt(
        () => keysFor(file, label),
        (cause) => `cannot read ${file} (${cause}), so the host's key cannot be checked. Fix its permissions.`
      )
    )).flat()
    return {
      algorithms: preferKnown(known),
      objection: (key) => objectionTo(hop, known, key),
      remember: (key) =>
        recordIn === undefined || judgeHostKey(known, key).kind !== "new"
          ? Effect.void
          : attempt(
              () => recordHostKey(recordIn, label, key),
              (cause) =>
                `cannot record the host's key in ${recordIn} (${cause}). Make it writable, or add the key yourself.`
            ).pipe(
              Effect.andThen(
                notices.inform(`Recorded the host key of ${label} (${fingerprintOf(key)}) in ${recordIn}.`)
              )
            )
    }
  })
