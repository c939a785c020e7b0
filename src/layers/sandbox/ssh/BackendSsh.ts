import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Client, ClientChannel } from "ssh2"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SshSpec } from "../../../domain/sandbox/SshSpec.js"
import { quotePosix } from "../../../domain/terminal/shellWords.js"
import type { Notices } from "../../../services/Notices.js"
import type { Sandbox, SandboxProcess } from "../../../services/sandbox/Backends.js"
import { messageOf } from "../../systemError.js"
import { fromStreams } from "../streams.js"
import { connect, failed } from "./connect.js"

const toProcess = (channel: ClientChannel, wanted: AbortSignal): SandboxProcess =>
  fromStreams({
    wanted,
    stdin: channel,
    stdout: channel,
    stderr: channel.stderr,
    status: new Promise((resolve) =>
      channel.once("exit", (code: number | null) => resolve(code ?? undefined)).once("close", () => resolve(undefined))
    ),
    abandon: () => channel.close()
  })

const exec = (client: Client, argv: ReadonlyArray<string>): Effect.Effect<SandboxProcess, BackendFailed> =>
  Effect.tryPromise({
    try: (signal) =>
      new Promise<SandboxProcess>((resolve, reject) => {
        // `exec` leaves no login shell between sshd and ours.
        client.exec(`exec ${argv.map(quotePosix).join(" ")}`, (error, channel) =>
          error ? reject(error) : resolve(toProcess(channel, signal))
        )
      }),
    catch: (error) =>
      failed(`the server refused a session (${messageOf(error)}). Check its MaxSessions and the user's shell.`)
  })

export const openSsh = (spec: SshSpec, notices: Notices["Type"]): Effect.Effect<Sandbox, never, Scope.Scope> =>
  Effect.gen(function* () {
    const clients = new Set<Client>()
    const lock = yield* Effect.makeSemaphore(1)
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        for (const client of clients) client.end()
      })
    )
    const addClient = Effect.map(connect(spec, notices), (client) => {
      clients.add(client.once("close", () => clients.delete(client)))
      return client
    })
    return {
      // A connection that is full (MaxSessions) or has dropped gets another beside it.
      spawn: (argv) =>
        lock.withPermits(1)(
          Effect.suspend(() =>
            Effect.firstSuccessOf([
              ...Array.from(clients, (client) => exec(client, argv)).reverse(),
              Effect.flatMap(addClient, (client) => exec(client, argv))
            ])
          )
        )
    }
  })
