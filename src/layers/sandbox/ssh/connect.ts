import { existsSync, readFileSync } from "node:fs"
import { createConnection } from "node:net"
import * as Effect from "effect/Effect"
import type { AnyAuthMethod, Client, ServerHostKeyAlgorithm } from "ssh2"
import ssh2 from "ssh2"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SshSpec } from "../../../domain/sandbox/SshSpec.js"
import type { Notices } from "../../../services/Notices.js"
import { causeOf, codeOf, messageOf } from "../../systemError.js"
import type { KnownKey } from "./knownHosts.js"
import { fingerprintOf, hostLabel, judgeHostKey, keysFor, recordHostKey } from "./knownHosts.js"

export const failed = (reason: string): BackendFailed => new BackendFailed({ backend: "ssh", reason })

const attempt = <A>(action: () => A, explain: (cause: string) => string): Effect.Effect<A, BackendFailed> =>
  Effect.try({ try: action, catch: (error) => failed(explain(causeOf(error))) })

const readKey = (file: string): Buffer => {
  const key = readFileSync(file)
  const parsed = ssh2.utils.parseKey(key)
  if (parsed instanceof Error) throw parsed
  if (![parsed].flat()[0]?.isPrivateKey()) throw new Error("it is not a private key")
  return key
}

/** The ways to log in, in the order that they are tried. A key with a passphrase works through the agent. */
const logins = ({
  user: username,
  key,
  agent,
  directory
}: SshSpec): Effect.Effect<Array<AnyAuthMethod>, BackendFailed> => {
  const byAgent: Array<AnyAuthMethod> = agent === undefined ? [] : [{ type: "agent", username, agent }]
  const byKey = (file: string): Effect.Effect<AnyAuthMethod, BackendFailed> =>
    attempt(
      () => ({ type: "publickey", username, key: readKey(file) }),
      (cause) => `cannot use the key ${file} (${cause}). Check terminal.ssh_key, or add the key to ssh-agent.`
    )
  if (key === undefined) {
    const usual = ["id_ed25519", "id_ecdsa", "id_rsa"].map((name) => byKey(`${directory}/${name}`))
    return Effect.map(Effect.allSuccesses(usual), (keys) => [...byAgent, ...keys])
  }
  return byKey(key).pipe(
    Effect.map((login) => [login, ...byAgent]),
    Effect.catchAll((error) => (byAgent.length > 0 && existsSync(key) ? Effect.succeed(byAgent) : error))
  )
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

const explainFailure = ({ user, host, port }: SshSpec, error: Error & { readonly level?: string }): string =>
  error.level === "client-authentication"
    ? `${host} refused the login as ${user} (authentication failed). Check terminal.ssh_user and terminal.ssh_key.`
    : `cannot connect to ${host}:${port} (${codeOf(error) ?? messageOf(error)}). Check terminal.ssh_host and terminal.ssh_port.`

export const connect = (spec: SshSpec, notices: Notices["Type"]): Effect.Effect<Client, BackendFailed> =>
  Effect.gen(function* () {
    const label = hostLabel(spec.host, spec.port)
    const file = `${spec.directory}/known_hosts`
    const known = yield* attempt(
      () => keysFor(file, label),
      (cause) => `cannot read ${file} (${cause}), so the host's key cannot be checked. Fix its permissions.`
    )
    const authHandler = yield* logins(spec)
    const client = new ssh2.Client()
    const socket = createConnection({ host: spec.host, port: spec.port, noDelay: true })
    // `end` alone would wait for a peer that may have gone silent, and keep the process alive.
    socket.once("finish", () => socket.destroy())
    let hostKey: Buffer | undefined
    let refusal: string | undefined

    const hostVerifier = (key: Buffer): boolean => {
      // This runs again at each re-keying.
      if (hostKey !== undefined) return hostKey.equals(key)
      const verdict = judgeHostKey(known, key)
      if ("entry" in verdict) {
        const fix =
          verdict.kind === "changed" ? `If you expected that, run: ssh-keygen -R '${label}'` : "Ask its administrator."
        refusal = `the host key of ${label} has ${verdict.kind === "changed" ? "changed" : "been revoked"} (${fingerprintOf(key)}; see ${file}:${verdict.entry.line}). Someone may be intercepting the connection. ${fix}`
        return false
      }
      hostKey = key
      return true
    }

    yield* Effect.async<void, BackendFailed>((resume) => {
      const fail = (error: Error): void => {
        socket.destroy()
        resume(Effect.fail(failed(refusal ?? explainFailure(spec, error))))
      }
      client
        .on("ready", () => resume(Effect.void))
        // An agent that is not there is no failure: the next way to log in is tried.
        .on("error", (error) => (error.level === "agent" ? undefined : fail(error)))
        .on("close", () => fail(new Error("the server closed the connection")))
        .connect({
          sock: socket,
          username: spec.user,
          authHandler,
          hostVerifier,
          algorithms: { serverHostKey: preferKnown(known) },
          readyTimeout: 15_000,
          keepaliveInterval: 15_000
        })
      return Effect.sync(() => socket.destroy())
    })

    // Only now has the server proved that it holds the key.
    const proven = hostKey
    if (proven !== undefined && judgeHostKey(known, proven).kind === "new") {
      yield* attempt(
        () => recordHostKey(file, label, proven),
        (cause) => `cannot record the host's key in ${file} (${cause}). Make it writable, or add the key yourself.`
      ).pipe(Effect.tapError(() => Effect.sync(() => socket.destroy())))
      yield* notices.inform(`Recorded the host key of ${label} (${fingerprintOf(proven)}) in ${file}.`)
    }
    return client
  })
