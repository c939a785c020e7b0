/** The gateway's queues. Work runs in order within a queue, and queues run side by side, within bounds. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"

export const mostWaitingInQueue = 20
const mostWaitingInProfile = 1000
/** As many as there are warm shells. */
const mostRunning = 256

export interface Work<R> {
  readonly profile: string
  readonly queue: string
  /** How many of the profile's queues may run at once. */
  readonly width: number
  /** It starts outside any profile, and enters its own. */
  readonly run: Effect.Effect<void, never, R>
  /** Tells whoever waits that the gateway stopped first. */
  readonly abandon?: Effect.Effect<void, never, R>
}

export interface Queues<R> {
  /** False when there is no room. */
  readonly submit: (work: Work<R>) => Effect.Effect<boolean>
  readonly isBusy: (profile: string, queue: string) => boolean
  /** Interrupts what runs in the queue, and drops what waits. False when it was empty. */
  readonly stop: (profile: string, queue: string) => Effect.Effect<boolean>
  readonly busyCount: () => number
  readonly allDone: Effect.Effect<void>
  readonly abandonAll: Effect.Effect<void, never, R>
}

interface Queue<R> {
  /** The first is the one that runs, or that waits for a place. */
  readonly queue: Array<Work<R>>
  running: Fiber.RuntimeFiber<void> | undefined
}

interface Share<R> {
  readonly queues: Map<string, Queue<R>>
  /** Those that wait for a place, the longest first. */
  readonly ready: Set<Queue<R>>
  running: number
  queued: number
}

export const makeQueues = <R>(): Effect.Effect<Queues<R>, never, R | Scope.Scope> =>
  Effect.gen(function* () {
    const fibers = yield* FiberSet.make<void, never>()
    const fork = yield* FiberSet.runtime(fibers)<R>()
    const done = yield* Effect.makeLatch(true)
    const shares = new Map<string, Share<R>>()
    /** The profiles that wait for a place in the process. They take turns. */
    const starved = new Set<Share<R>>()
    let running = 0
    let isClosed = false
    const close = Effect.sync(() => {
      isClosed = true
    })
    yield* Effect.addFinalizer(() => close)

    const finish = (share: Share<R>, queue: Queue<R>, { profile, queue: name }: Work<R>): void => {
      queue.running = undefined
      share.queued -= queue.queue.splice(0, 1).length
      if (queue.queue.length > 0) share.ready.add(queue)
      else share.queues.delete(name)
      if (share.queues.size === 0) shares.delete(profile)
      if (shares.size === 0) done.unsafeOpen()
    }

    const advance = (next: Share<R>): void => {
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
        queue.running = fork(Effect.zipRight(Effect.yieldNow(), work.run))
        queue.running.addObserver(() => {
          share.running--
          running--
          finish(share, queue, work)
          advance(share)
        })
      }
    }

    const stop: Queues<R>["stop"] = (profile, name) =>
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
          const queue: Queue<R> = share.queues.get(work.queue) ?? { queue: [], running: undefined }
          if (isClosed || queue.queue.length > mostWaitingInQueue || share.queued >= mostWaitingInProfile) return false
          shares.set(work.profile, share)
          share.queues.set(work.queue, queue)
          share.queued++
          done.unsafeClose()
          if (queue.queue.push(work) === 1) share.ready.add(queue)
          advance(share)
          return true
        }),
      isBusy: (profile, queue) => shares.get(profile)?.queues.has(queue) === true,
      busyCount: () => running,
      allDone: done.await,
      abandonAll: Effect.flatMap(close, () => {
        const cut = [...shares.values()].flatMap(({ queues }) =>
          [...queues.values()].flatMap(({ queue }) => queue[0] ?? [])
        )
        return Effect.forEach(
          cut,
          (work) => Effect.zipRight(stop(work.profile, work.queue), work.abandon ?? Effect.void),
          { concurrency: "unbounded", discard: true }
        )
      })
    }
  })
