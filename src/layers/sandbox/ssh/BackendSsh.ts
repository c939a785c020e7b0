import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import type { ClientChannel } from "ssh2"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SshRoute } from "../../../domain/sandbox/ssh/planRoute.js"
import type { SshSpec } from "../../../domain/sandbox/ssh/SshSpec.js"
import type { TerminalSize } from "../../../domain/terminal/Job.js"
import { quotePosix } from "../../../domain/text/shellWords.js"
import { Notices } from "../../../services/Notices.js"
import type { Backend, Sandbox, SandboxProcess } from "../../../services/sandbox/Backends.js"
import { messageOf } from "../../os/systemError.js"
import { fromStreams } from "../streams.js"
import type { Connection } from "./connect.js"
import { connect } from "./connect.js"
import { failed, Unreachable } from "./failed.js"
import { Keyring } from "./Keyring.js"
import { readRoute } from "./readRoute.js"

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

/** A connection, and what we know of its room for sessions (`MaxSessions`). */
interface Link extends Connection {
  sessions: number
  /** It refused a session, and none has ended since. */
  isFull: boolean
}

const exec = (
  link: Link,
  argv: ReadonlyArray<string>,
  terminal: TerminalSize | undefined
): Effect.Effect<SandboxProcess, BackendFailed> =>
  Effect.tryPromise({
    try: (signal) =>
      new Promise<SandboxProcess>((resolve, reject) => {
        const pty = terminal && { pty: { rows: terminal.rows, cols: terminal.columns, term: "xterm-256color" } }
        // `exec` leaves no login shell between sshd and ours.
        link.client.exec(`exec ${argv.map(quotePosix).join(" ")}`, pty ?? {}, (error, channel) => {
          link.isFull = Boolean(error) && link.sessions > 0
          if (error) return reject(error)
          link.sessions++
          channel.once("close", () => {
            link.sessions--
            link.isFull = false
          })
          resolve({
            ...toProcess(channel, signal),
            resize: async ({ rows, columns }) => channel.setWindow(rows, columns, 0, 0)
          })
        })
      }),
    catch: (error) =>
      failed(`the server refused a session (${messageOf(error)}). Check its MaxSessions and the user's shell.`)
  })

/** Waits of 0.2 s to 3.2 s, about 6 s in all. Slow attempts end it sooner. */
const backoff = Schedule.exponential("200 millis").pipe(
  Schedule.intersect(Schedule.recurs(5)),
  Schedule.upTo("10 seconds")
)

const open = (spec: SshSpec): Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const notices = yield* Notices
    const links = new Set<Link>()
    const keyring = new Keyring(spec)
    const lock = yield* Effect.makeSemaphore(1)
    let route: SshRoute | undefined
    /** Only a server that answered last time is waited for, so commands do not queue behind one that is gone. */
    let answered = false
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        for (const { close } of links) close()
      })
    )

    const addLink: Effect.Effect<Link, BackendFailed> = Effect.gen(function* () {
      // Connections that are open together must reach the same machine, whatever the file says by now.
      if (route === undefined || links.size === 0) route = yield* Effect.mapError(readRoute(spec), failed)
      yield* Effect.forEach(route.warnings, notices.warn)
      const connection = yield* connect(spec, route, keyring, notices).pipe(
        Effect.retry({ schedule: backoff, while: (error) => answered && error instanceof Unreachable }),
        Effect.catchTag("Unreachable", ({ reason }) => {
          answered = false
          return failed(reason)
        })
      )
      answered = true
      const link: Link = { ...connection, sessions: 0, isFull: false }
      links.add(link)
      link.client.once("close", () => links.delete(link))
      return link
    })

    // A failure here keeps the sandbox out of the pool, so a corrected passphrase counts at the next command.
    yield* addLink
    // A connection that is full (MaxSessions) or has dropped gets another beside it. Only a shell is started here,
    // and no command has been sent to it, so trying again repeats nothing.
    const spawn = (
      argv: ReadonlyArray<string>,
      terminal?: TerminalSize
    ): Effect.Effect<SandboxProcess, BackendFailed> =>
      lock.withPermits(1)(
        Effect.suspend(() =>
          Effect.firstSuccessOf([
            ...[...links]
              .filter(({ isFull }) => !isFull)
              .map((link) => exec(link, argv, terminal))
              .reverse(),
            Effect.flatMap(addLink, (link) =>
              Effect.tapError(exec(link, argv, terminal), () => Effect.sync(link.close))
            )
          ])
        )
      )
    return { spawn, spawnTerminal: spawn, mayGoSilent: true }
  })

export const backend: Backend<SshSpec> = { open }
