/** One connection to the sandbox, through its jump hosts. */

import { existsSync } from "node:fs"
import type { LookupFunction } from "node:net"
import { createConnection, isIP } from "node:net"
import type { Duplex } from "node:stream"
import * as Effect from "effect/Effect"
import type { Client } from "ssh2"
import ssh2 from "ssh2"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Hop } from "../../../domain/sandbox/ssh/Hop.js"
import type { SshRoute } from "../../../domain/sandbox/ssh/planRoute.js"
import type { SshSpec } from "../../../domain/sandbox/ssh/SshSpec.js"
import type { Notices } from "../../../services/Notices.js"
import { codeOf, messageOf } from "../../os/systemError.js"
import { failed, Unreachable } from "./failed.js"
import type { HostTrust } from "./hostTrust.js"
import { hostTrust } from "./hostTrust.js"
import type { Keyring, Logins } from "./Keyring.js"
import { remoteAddresses } from "./remoteAddress.js"

export interface Connection {
  readonly client: Client
  readonly close: () => void
}

interface Leg {
  readonly hop: Hop
  readonly isJump: boolean
  readonly trust: HostTrust
  readonly logins: Logins
}

type Failure = BackendFailed | Unreachable

const unreachable = ({ hop: { alias, host, port }, isJump }: Leg, cause: string): Unreachable =>
  new Unreachable(
    isJump
      ? `cannot connect to the jump host ${host}:${port} (${cause}). Check ProxyJump in ~/.ssh/config.`
      : `cannot connect to ${host}:${port} (${cause}). Check terminal.ssh_host and terminal.ssh_port, and what ~/.ssh/config says of ${alias}.`
  )

const explain = (leg: Leg, error: Error & { readonly level?: string }): Failure => {
  if (error.level !== "client-authentication" && !/authentication failures/i.test(error.message))
    return unreachable(leg, codeOf(error) ?? messageOf(error))
  const { hop, isJump, logins } = leg
  const fix = isJump
    ? `Check User and IdentityFile for ${hop.alias} in ~/.ssh/config.`
    : "Check terminal.ssh_user and terminal.ssh_key, or User and IdentityFile in ~/.ssh/config."
  const refused = `${isJump ? "the jump host " : ""}${hop.host} refused the login as ${hop.user}`
  return failed(
    logins.problems.length > 0
      ? `${refused}, and hermes ${logins.problems.join(" It also ")}`
      : error.level === "client-authentication"
        ? `${refused} (authentication failed). ${fix}`
        : `${refused} (too many keys were tried). Name the right one in IdentityFile.`
  )
}

/** `sever` cuts the whole connection, and is called whenever this leg fails, then or later. */
const logIn = (leg: Leg, sock: Duplex, sever: () => void): Effect.Effect<Client, Failure> =>
  Effect.async<Client, Failure>((resume) => {
    const { hop, trust, logins } = leg
    const client = new ssh2.Client()
    let hostKey: Buffer | undefined
    let objection: string | undefined
    const hostVerifier = (key: Buffer): boolean => {
      // This runs again at each re-keying.
      if (hostKey !== undefined) return hostKey.equals(key)
      objection = trust.objection(key)
      if (objection === undefined) hostKey = key
      return objection === undefined
    }
    const fail = (error: Error): void => {
      sever()
      resume(Effect.fail(objection === undefined ? explain(leg, error) : failed(objection)))
    }
    client
      .on("ready", () => resume(Effect.as(hostKey === undefined ? Effect.void : trust.remember(hostKey), client)))
      // An agent that is not there is no failure: the next way to log in is tried.
      .on("error", (error) => (error.level === "agent" ? undefined : fail(error)))
      .on("close", () => fail(new Error("the server closed the connection")))
      .connect({
        sock,
        username: hop.user,
        // Some servers know their clients by the network, and ask for no key.
        authHandler: [...logins.methods, { type: "none", username: hop.user }],
        hostVerifier,
        algorithms: { serverHostKey: trust.algorithms },
        readyTimeout: hop.connectSeconds * 1000,
        keepaliveInterval: hop.aliveSeconds * 1000,
        keepaliveCountMax: hop.aliveCount
      })
  })

const tunnel = (jump: Client, from: Hop, { host, port, connectSeconds }: Hop): Effect.Effect<Duplex, Unreachable> => {
  const blocked = (cause: string): Unreachable =>
    new Unreachable(
      `the jump host ${from.host} cannot reach ${host}:${port} (${cause}). Check that address, and the jump host's AllowTcpForwarding.`
    )
  return Effect.tryPromise({
    try: () =>
      new Promise<Duplex>((resolve, reject) => {
        jump.forwardOut("127.0.0.1", 0, host, port, (error, stream) => (error ? reject(error) : resolve(stream)))
      }),
    catch: (error) => blocked(messageOf(error))
  }).pipe(Effect.timeoutFail({ duration: connectSeconds * 1000, onTimeout: () => blocked("timed out") }))
}

const answering =
  (addresses: ReadonlyArray<string>): LookupFunction =>
  (_host, { all }, callback) => {
    const found = addresses.map((address) => ({ address, family: isIP(address) }))
    callback(null, all ? found : (found[0]?.address ?? ""), found[0]?.family)
  }

export const connect = (
  spec: SshSpec,
  { jumps, destination }: SshRoute,
  keyring: Keyring,
  notices: Notices["Type"]
): Effect.Effect<Connection, Failure> =>
  Effect.gen(function* () {
    const legTo = (hop: Hop): Effect.Effect<Leg, BackendFailed> =>
      Effect.map(hostTrust(hop, notices), (trust) => ({
        hop,
        trust,
        isJump: hop !== destination,
        logins: keyring.loginsFor(hop)
      }))
    const earlier = yield* Effect.forEach(jumps, legTo)
    const last = yield* legTo(destination)
    // The agent may stand in for a key that is locked, but not for a setting that names no file.
    const [problem] = last.logins.problems
    if (spec.key !== undefined && problem !== undefined && (last.logins.methods.length === 0 || !existsSync(spec.key)))
      return yield* failed(problem)

    const { host, port, family } = jumps[0] ?? destination
    const judged = spec.mustBeRemote && (yield* remoteAddresses([...jumps, destination]))
    if (judged?.length === 0) return yield* Effect.fail(unreachable(earlier[0] ?? last, "ENOTFOUND"))
    const socket = createConnection({ host, port, family, noDelay: true, ...(judged && { lookup: answering(judged) }) })
    const sever = (): void => void socket.destroy()
    // `end` alone would wait for a peer that may have gone silent, and keep the process alive.
    socket.once("finish", sever).on("error", sever)
    const clients: Array<Client> = []
    return yield* Effect.gen(function* () {
      let sock: Duplex = socket
      for (const [index, leg] of earlier.entries()) {
        const jump: Client = yield* logIn(leg, sock, sever)
        clients.unshift(jump)
        sock = yield* tunnel(jump, leg.hop, jumps[index + 1] ?? destination)
      }
      const client = yield* logIn(last, sock, sever)
      const close = (): void => {
        for (const each of [client, ...clients]) each.end()
      }
      return { client, close }
    }).pipe(Effect.onError(() => Effect.sync(sever)))
  })
