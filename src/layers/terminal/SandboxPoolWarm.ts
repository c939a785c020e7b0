import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Runtime from "effect/Runtime"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import { SessionEnded } from "../../domain/terminal/errors.js"
import { JobFailed, jobLimits } from "../../domain/terminal/Job.js"
import { Notices } from "../../services/Notices.js"
import type { FileCalls } from "../../services/sandbox/Backends.js"
import { Backends } from "../../services/sandbox/Backends.js"
import type { Job, JobRequest, Request, RunError } from "../../services/sandbox/SandboxPool.js"
import { SandboxPool } from "../../services/sandbox/SandboxPool.js"
import { Channel } from "./Channel.js"
import { OpenSandboxes } from "./OpenSandboxes.js"
import { isExclusive, poolKey } from "./poolKey.js"
import { SessionState } from "./SessionState.js"
import { ShellSlots } from "./ShellSlots.js"

/** One session of one profile. */
interface Tenant {
  readonly lock: Effect.Semaphore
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
  tenancy?:
    | {
        readonly key: string
        readonly channel: Channel
        readonly exclusive: boolean
        readonly files: FileCalls | undefined
      }
    | undefined
}

/** There is no result for a command that must be judged again. */
type Action<A, E> = (channel: Channel, policy: TerminalPolicy, tenant: Tenant) => Effect.Effect<A | undefined, E>

const getOrAdd = <K, V>(map: Map<K, V>, key: K, make: () => V): V => {
  const value = map.get(key) ?? make()
  map.set(key, value)
  return value
}

const running = ({ jobs }: Tenant): Array<Job> => [...jobs].filter((job) => job.end() === undefined)

export const layer: Layer.Layer<SandboxPool, never, Backends | Notices> = Layer.scoped(
  SandboxPool,
  Effect.gen(function* () {
    const backends = yield* Backends
    const notices = yield* Notices
    const runFork = Runtime.runFork(yield* Effect.runtime<never>())
    const slots = new ShellSlots()
    const sandboxes = new OpenSandboxes()
    const sessions = new Map<string | symbol, Map<string, Tenant>>()
    let serial = 0
    let closed = false

    /** A pending approval is a command that waits, so it counts too. */
    const expire = (key: string): void => {
      const tenants = [...sessions.values()].flatMap((each) =>
        [...each.values()].filter(({ wants, tenancy }) => wants === key || tenancy?.key === key)
      )
      if (tenants.some((tenant) => tenant.commands.size > 0 || running(tenant).length > 0)) return
      const inside = tenants.filter(({ tenancy }) => tenancy?.key === key)
      const channels = inside.flatMap(({ tenancy }) => tenancy?.channel ?? [])
      for (const tenant of inside) tenant.tenancy = undefined
      const closing = Effect.forEach(channels, (channel) => channel.close(), {
        concurrency: "unbounded",
        discard: true
      })
      runFork(sandboxes.release(key, closing), { immediate: true })
    }

    const moveOut = (tenant: Tenant): Effect.Effect<void> =>
      Effect.gen(function* () {
        const { tenancy } = tenant
        tenant.tenancy = undefined
        if (tenancy === undefined) return
        yield* tenancy.channel.close()
        if (tenancy.exclusive) yield* sandboxes.release(tenancy.key)
      }).pipe(Effect.uninterruptible)

    const moveIn = (tenant: Tenant, policy: TerminalPolicy, key: string): Effect.Effect<Channel, BackendFailed> =>
      Effect.gen(function* () {
        yield* moveOut(tenant)
        const exclusive = isExclusive(policy)
        if (tenant.last?.key !== key) tenant.last = { key, state: new SessionState() }
        const { state } = tenant.last
        const sandbox = yield* sandboxes.get(key, {
          open: backends
            .open(
              policy.sandbox,
              { owner: policy.owner, session: exclusive ? tenant.serial : undefined },
              policy.sdkInstalls
            )
            .pipe(
              Effect.withSpan("hermes.sandbox.open", {
                attributes: { backend: policy.backend },
                captureStackTrace: false
              })
            ),
          idleSeconds: "idleSeconds" in policy.sandbox ? policy.sandbox.idleSeconds : 0,
          onIdle: () => expire(key)
        })
        const channel = new Channel({ sandbox, key, backend: policy.backend, slots }, state, notices)
        tenant.tenancy = { key, channel, exclusive, files: sandbox.files }
        return channel
      })

    const inTurn = <A, E, F>(
      tenant: Tenant,
      request: Request<E>,
      act: Action<A, F>
    ): Effect.Effect<A, RunError | E | F> =>
      Effect.gen(function* () {
        for (;;) {
          const policy = yield* request.policy
          const key = poolKey(policy, tenant.serial)
          tenant.wants = key
          const open = tenant.tenancy?.key === key ? tenant.tenancy.channel : undefined
          // A session that comes back to a sandbox is not in the state that a new one is expected to have.
          const isNew = open === undefined && !(tenant.last?.key === key && tenant.last.state.isKnown)
          if (isNew && !(yield* request.admit(policy, undefined))) continue
          const result = yield* act(open ?? (yield* moveIn(tenant, policy, key)), policy, tenant)
          if (result !== undefined) return result
        }
      }).pipe(tenant.lock.withPermits(1), Effect.interruptible)

    const touch = ({ wants = "" }: Tenant): void => sandboxes.touch(wants)

    /** Each command has a fiber of its own, which the end of its session interrupts. */
    const submit = <A, E, F>(request: Request<E>, act: Action<A, F>): Effect.Effect<A, RunError | E | F> =>
      Effect.uninterruptibleMask((restore) =>
        Effect.gen(function* () {
          if (closed) return yield* new SessionEnded()
          const tenant = getOrAdd(
            getOrAdd(sessions, request.session, () => new Map<string, Tenant>()),
            request.profile,
            (): Tenant => ({
              lock: Effect.unsafeMakeSemaphore(1),
              serial: ++serial,
              commands: new Set(),
              jobs: new Set()
            })
          )
          const fiber = yield* Effect.fork(inTurn(tenant, request, act))
          tenant.commands.add(fiber)
          fiber.addObserver(() => {
            tenant.commands.delete(fiber)
            touch(tenant)
          })
          const exit = yield* restore(Fiber.await(fiber)).pipe(Effect.onInterrupt(() => Fiber.interrupt(fiber)))
          return yield* Exit.isInterrupted(exit) ? new SessionEnded() : exit
        })
      )

    const start = <E>(request: JobRequest<E>): Effect.Effect<Job, RunError | JobFailed | E> =>
      submit(request, (channel, policy, tenant) =>
        Effect.gen(function* () {
          if (running(tenant).length >= jobLimits.running) {
            const reason = `A session can run ${jobLimits.running} jobs at once. Kill one, or wait for one to end.`
            return yield* new JobFailed({ reason })
          }
          const key = poolKey(policy, tenant.serial)
          const job = yield* channel.start(policy, request, (later) => poolKey(later, tenant.serial) === key)
          if (job === undefined) return undefined
          const oldest = [...tenant.jobs].find((each) => each.end() !== undefined)
          if (tenant.jobs.add(job).size > jobLimits.remembered && oldest !== undefined) tenant.jobs.delete(oldest)
          void job.ended.then(() => touch(tenant))
          return job
        })
      )

    const end = (session: string | symbol, profile?: string): Effect.Effect<void> =>
      Effect.suspend(() => {
        const tenants = sessions.get(session) ?? new Map<string, Tenant>()
        const ending = [...tenants].filter(([name]) => profile === undefined || name === profile)
        for (const [name] of ending) tenants.delete(name)
        if (tenants.size === 0) sessions.delete(session)
        return Effect.forEach(
          ending,
          ([, tenant]) => Effect.andThen(Fiber.interruptAll([...tenant.commands]), moveOut(tenant)),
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
          const tenant = sessions.get(session)?.get(profile)
          const files = tenant?.tenancy?.files
          if (!tenant || !files || tenant.tenancy?.key !== poolKey(policy, tenant.serial)) return undefined
          const inUse = <A, E>(call: Effect.Effect<A, E>): Effect.Effect<A, E> => Effect.tap(call, () => touch(tenant))
          return { get: (...args) => inUse(files.get(...args)), put: (...args) => inUse(files.put(...args)) }
        }),
      end
    }
  })
)
