/** The gateway's queues. Work runs in order within a queue, and queues run side by side, within bounds. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"

export const mostWaitingInQueue = 20
const mostWaitingInProfile = 1000
/** As many as there are warm shells. */
const mostRunning = 256

export interface Work {
  readonly profile: string
  readonly queue: string
  /** How many of the profile's queues may run at once. */
  readonly width: number
}

export interface Queues<W extends Work> {
  readonly hasRoom: (profile: string, queue: string) => boolean
  /** It takes the work whether or not there is room. Once the queues are closed, it never runs. */
  readonly submit: (work: W) => Effect.Effect<void>
  /** Interrupts what runs in the queue, and drops what waits. False when it was empty. */
  readonly stop: (profile: string, queue: string) => Effect.Effect<boolean>
  readonly busyCount: () => number
  readonly allDone: Effect.Effect<void>
  /** Stops every queue for good, and gives the work that it interrupted. */
  readonly abandonAll: Effect.Effect<Array<W>>
}

interface Queue<W> {
  /** The first is the one that runs, or that waits for a place. */
  readonly queue: Array<W>
  running: Fiber.RuntimeFiber<void> | undefined
}

interface Share<W> {
  readonly queues: Map<string, Queue<W>>
  /** Those that wait for a place, the longest first. */
  readonly ready: Set<Queue<W>>
  running: number
  queued: number
}

/** `run` starts outside any profile, and enters the one that the work names. */
export const makeQueues = <W extends Work, R>(
  run: (work: W) => Effect.Effect<void, never, R>
): Effect.Effect<Queues<W>, never, R | Scope.Scope> =>
  Effect.gen(function* () {
    const fibers = yield* FiberSet.make<void, never>()
    const fork = yield* FiberSet.runtime(fibers)<R>()
    const done = yield* Effect.makeLatch(true)
    const shares = new Map<string, Share<W>>()
    /** The profiles that wait for a place in the process. They take turns. */
    const starved = new Set<Share<W>>()
    let running = 0
    let isClosed = false
    const close = Effect.sync(() => {
      isClosed = true
    })
    yield* Effect.addFinalizer(() => close)

    const finish = (share: Share<W>, queue: Queue<W>, { profile, queue: name }: W): void => {
      queue.running = undefined
      share.queued -= queue.queue.splice(0, 1).length
      if (queue.queue.length > 0) share.ready.add(queue)
      else share.queues.delete(name)
      if (share.queues.size === 0) shares.delete(profile)
      if (shares.size === 0) done.unsafeOpen()
    }

    const advance = (next: Share<W>): void => {
      starved.add(next)
      for (const share of starved) {
        if (running >= mostRunning || isClosed) return
        starved.delete(share)
        const [queue] = share.ready
        const work = queue?.queue[0]
        if (queue === undefined || work === undefined || share.running >= Math.max(1, work.width)) continue
        share.ready.delete(queue)
        starved.add(share)
        share.running++
        running++
        queue.running = fork(Effect.flatMap(Effect.yieldNow(), () => run(work)))
        queue.running.addObserver(() => {
          share.running--
          running--
          finish(share, queue, work)
          advance(share)
        })
      }
    }

    const stop: Queues<W>["stop"] = (profile, name) =>
      Effect.suspend(() => {
        const share = shares.get(profile)
        const queue = share?.queues.get(name)
        const work = queue?.queue[0]
        if (share === undefined || queue === undefined || work === undefined) return Effect.succeed(false)
        share.queued -= queue.queue.splice(1).length
        if (queue.running !== undefined) return Effect.as(Fiber.interruptFork(queue.running), true)
        share.ready.delete(queue)
        finish(share, queue, work)
        return Effect.succeed(true)
      })

    return {
      stop,
      submit: (work) =>
        Effect.sync(() => {
          const share = shares.get(work.profile) ?? { queues: new Map(), ready: new Set(), running: 0, queued: 0 }
          const queue: Queue<W> = share.queues.get(work.queue) ?? { queue: [], running: undefined }
          if (isClosed) return
          shares.set(work.profile, share)
          share.queues.set(work.queue, queue)
          share.queued++
          done.unsafeClose()
          if (queue.queue.push(work) === 1) share.ready.add(queue)
          advance(share)
        }),
      hasRoom: (profile, queue) => {
        const { queued = 0, queues } = shares.get(profile) ?? {}
        return queued < mostWaitingInProfile && (queues?.get(queue)?.queue.length ?? 0) <= mostWaitingInQueue
      },
      busyCount: () => running,
      allDone: done.await,
      abandonAll: Effect.flatMap(close, () => {
        const all = [...shares.values()].flatMap(({ queues }) => [...queues.values()])
        const cut = all.flatMap(({ queue, running }) => (running === undefined ? [] : queue.slice(0, 1)))
        const heads = all.flatMap(({ queue }) => queue.slice(0, 1))
        return Effect.as(
          Effect.forEach(heads, ({ profile, queue }) => stop(profile, queue)),
          cut
        )
      })
    }
  })
