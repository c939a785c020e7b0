import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Runtime from "effect/Runtime"
import type * as Scope from "effect/Scope"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { SessionEnded } from "../../domain/terminal/errors.js"
import { JobFailed, jobLimits } from "../../domain/terminal/Job.js"
import type { Notices } from "../../services/Notices.js"
import type { Backends, FileCalls, Sandbox } from "../../services/sandbox/Backends.js"
import type { Job, JobRequest, Request, RunError, SandboxPool } from "../../services/sandbox/SandboxPool.js"
import type { Network } from "../web/Network.js"
import { Channel } from "./Channel.js"
import { inSpan } from "./inSpan.js"
import type { OpenSandbox } from "./OpenSandboxes.js"
import { OpenSandboxes } from "./OpenSandboxes.js"
import { isExclusive, poolKey } from "./poolKey.js"
import { SessionState } from "./SessionState.js"
import { ShellSlots } from "./ShellSlots.js"

/** One session of one profile. */
interface PooledSession {
  /** Resolves when all commands so far have ended. */
  queue: Promise<void>
  /** Stands for the session in the key of a sandbox that is its alone. */
  readonly serial: number
  /** Those that run or wait for their turn. */
  readonly commands: Set<Fiber.Fiber<unknown, unknown>>
  /** Oldest first. */
  readonly jobs: Set<Job>
  /** The key of the sandbox that its latest command is for. */
  wants?: string
  /** The directory and the exports outlast an idle sandbox, and not a change of policy. */
  last?: { readonly key: string; readonly state: SessionState }
  attachment?:
    | {
        readonly key: string
        readonly channel: Channel
        readonly exclusive: boolean
        readonly files: FileCalls | undefined
      }
    | undefined
}

/** There is no result for a command that must be judged again. */
type Action<A, E> = (channel: Channel, policy: TerminalPolicy, entry: PooledSession) => Effect.Effect<A | undefined, E>

const getOrAdd = <K, V>(map: Map<K, V>, key: K, make: () => V): V => {
  const value = map.get(key) ?? make()
  map.set(key, value)
  return value
}

const running = ({ jobs }: PooledSession): Array<Job> => [...jobs].filter((job) => job.end() === undefined)

const withEgress = (
  sandbox: Sandbox,
  backend: string,
  network: Network | undefined
): Effect.Effect<OpenSandbox, never, Scope.Scope> =>
  Effect.gen(function* () {
    if (sandbox.proxied === undefined) return { sandbox, egress: undefined }
    const { openEgress } = yield* Effect.promise(() => import("../network/Egress.js"))
    return { sandbox, egress: yield* openEgress(sandbox, backend, network) }
  })

/** `network` takes the place of the machine's, for the sandboxes' proxies. */
export const make = (
  backends: Backends["Type"],
  notices: Notices["Type"],
  network?: Network
): Effect.Effect<SandboxPool["Type"], never, Scope.Scope> =>
  Effect.gen(function* () {
    const runFork = Runtime.runFork(yield* Effect.runtime<never>())
    const slots = new ShellSlots()
    const sandboxes = new OpenSandboxes()
    const sessions = new Map<string | symbol, Map<string, PooledSession>>()
    let serial = 0
    let closed = false

    /** A pending approval is a command that waits, so it counts too. */
    const expire = (key: string): void => {
      const entries = [...sessions.values()].flatMap((each) =>
        [...each.values()].filter(({ wants, attachment }) => wants === key || attachment?.key === key)
      )
      if (entries.some((entry) => entry.commands.size > 0 || running(entry).length > 0)) return
      const inside = entries.filter(({ attachment }) => attachment?.key === key)
      const channels = inside.flatMap(({ attachment }) => attachment?.channel ?? [])
      for (const entry of inside) entry.attachment = undefined
      const closing = Effect.forEach(channels, (channel) => channel.close(), {
        concurrency: "unbounded",
        discard: true
      })
      runFork(sandboxes.release(key, closing), { immediate: true })
    }

    const detach = (entry: PooledSession): Effect.Effect<void> =>
      Effect.gen(function* () {
        const { attachment } = entry
        entry.attachment = undefined
        if (attachment === undefined) return
        yield* attachment.channel.close()
        if (attachment.exclusive) yield* sandboxes.release(attachment.key)
      }).pipe(Effect.uninterruptible)

    const attach = (entry: PooledSession, policy: TerminalPolicy, key: string): Effect.Effect<Channel, BackendFailed> =>
      Effect.gen(function* () {
        yield* detach(entry)
        const exclusive = isExclusive(policy)
        if (entry.last?.key !== key) entry.last = { key, state: new SessionState() }
        const { state } = entry.last
        const { sandbox, egress } = yield* sandboxes.get(key, {
          open: backends
            .open(
              policy.sandbox,
              { owner: policy.owner, session: exclusive ? entry.serial : undefined },
              policy.sdkInstalls
            )
            .pipe(
              Effect.flatMap((opened) => withEgress(opened, policy.backend, network)),
              inSpan("sandbox.open", { backend: policy.backend })
            ),
          idleSeconds: "idleSeconds" in policy.sandbox ? policy.sandbox.idleSeconds : 0,
          onIdle: () => expire(key)
        })
        const channel = new Channel({ sandbox, key, backend: policy.backend, slots }, state, notices, egress?.join())
        entry.attachment = { key, channel, exclusive, files: sandbox.files }
        return channel
      })

    const inTurn = Effect.fnUntraced(function* <A, E, F>(
      entry: PooledSession,
      request: Request<E>,
      act: Action<A, F>
    ): Effect.fn.Return<A, RunError | E | F> {
      for (;;) {
        const policy = yield* request.policy
        const key = poolKey(policy, entry.serial)
        entry.wants = key
        const open = entry.attachment?.key === key ? entry.attachment.channel : undefined
        // A session that comes back to a sandbox is not in the state that a new one is expected to have.
        const isNew = open === undefined && !(entry.last?.key === key && entry.last.state.isKnown)
        if (isNew && (yield* request.checks.beforeSandbox(policy)) === "judge again") continue
        const result = yield* act(open ?? (yield* attach(entry, policy, key)), policy, entry)
        if (result !== undefined) return result
      }
    })

    const touch = ({ wants = "" }: PooledSession): void => sandboxes.touch(wants)

    const entryOf = ({ session, profile }: Request<unknown>): PooledSession =>
      getOrAdd(
        getOrAdd(sessions, session, () => new Map<string, PooledSession>()),
        profile,
        (): PooledSession => ({ queue: Promise.resolve(), serial: ++serial, commands: new Set(), jobs: new Set() })
      )

    /** Each command has a fiber of its own, which the end of its session interrupts. */
    const submit = <A, E, F>(request: Request<E>, act: Action<A, F>): Effect.Effect<A, RunError | E | F> =>
      Effect.flatMap(Effect.runtime<never>(), (runtime) =>
        Effect.async<A, RunError | E | F>((resume) => {
          if (closed) return resume(Effect.fail(new SessionEnded()))
          const entry = entryOf(request)
          const { queue, commands } = entry
          const turn = inTurn(entry, request, act)
          const queued =
            commands.size === 0
              ? turn
              : Effect.zipRight(
                  Effect.promise(() => queue),
                  turn
                )
          const fiber = Runtime.runFork(runtime, Effect.interruptible(queued), { immediate: false })
          commands.add(fiber)
          entry.queue = new Promise((resolve) =>
            fiber.addObserver((exit) => {
              commands.delete(fiber)
              touch(entry)
              resolve(queue)
              resume(Exit.isInterrupted(exit) ? Effect.fail(new SessionEnded()) : exit)
            })
          )
          return Effect.asVoid(Fiber.interrupt(fiber))
        })
      )

    const start = <E>(request: JobRequest<E>): Effect.Effect<Job, RunError | JobFailed | E> =>
      submit(request, (channel, policy, entry) =>
        Effect.gen(function* () {
          if (running(entry).length >= jobLimits.running) {
            const reason = `A session can run ${jobLimits.running} jobs at once. Kill one, or wait for one to end.`
            return yield* new JobFailed({ fault: "too many", reason })
          }
          const key = poolKey(policy, entry.serial)
          const job = yield* channel.start(policy, request, (later) => poolKey(later, entry.serial) === key)
          if (job === undefined) return undefined
          const oldest = [...entry.jobs].find((each) => each.end() !== undefined)
          if (entry.jobs.add(job).size > jobLimits.remembered && oldest !== undefined) entry.jobs.delete(oldest)
          runFork(Effect.map(job.ended, () => touch(entry)))
          return job
        })
      )

    const end = (session: string | symbol, profile?: string): Effect.Effect<void> =>
      Effect.suspend(() => {
        const entries = sessions.get(session) ?? new Map<string, PooledSession>()
        const ending = [...entries].filter(([name]) => profile === undefined || name === profile)
        for (const [name] of ending) entries.delete(name)
        if (entries.size === 0) sessions.delete(session)
        return Effect.forEach(
          ending,
          ([, entry]) => Effect.andThen(Fiber.interruptAll([...entry.commands]), detach(entry)),
          { concurrency: "unbounded", discard: true }
        )
      })

    yield* Effect.addFinalizer(() =>
      Effect.gen(function* () {
        closed = true
        yield* Effect.forEach([...sessions.keys()], (session) => end(session), { concurrency: "unbounded" })
        yield* Effect.forEach(sandboxes.keys(), (key) => sandboxes.release(key), { concurrency: "unbounded" })
      })
    )
    return {
      run: (request) => submit(request, (channel, policy) => channel.run(policy, request)),
      start,
      jobs: (session, profile) => Effect.sync(() => [...(sessions.get(session)?.get(profile)?.jobs ?? [])]),
      fileCalls: (session, profile, policy) =>
        Effect.sync(() => {
          const entry = sessions.get(session)?.get(profile)
          const files = entry?.attachment?.files
          if (!entry || !files || entry.attachment?.key !== poolKey(policy, entry.serial)) return undefined
          const inUse = <A, E>(call: Effect.Effect<A, E>): Effect.Effect<A, E> => Effect.tap(call, () => touch(entry))
          return { get: (...args) => inUse(files.get(...args)), put: (...args) => inUse(files.put(...args)) }
        }),
      end
    }
  })
