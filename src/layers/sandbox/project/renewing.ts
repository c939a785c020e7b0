/** A sandbox on a project, which is made anew when it has died or its mounts no longer protect the project. */
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { explainDenial } from "../../../domain/sandbox/denials.js"
import { Notices } from "../../../services/Notices.js"
import type { ProjectHooks } from "../../../services/sandbox/Backends.js"
import type { Project } from "./openProject.js"

export interface Started extends Project {
  readonly isAlive: () => boolean
  /** Ends its processes, where closing its scope does not. */
  readonly stop?: Effect.Effect<void>
}

export interface Renewing<A> {
  readonly living: Effect.Effect<A, BackendFailed>
  /** It may have ended. */
  readonly latest: () => A
  readonly hooks: ProjectHooks
}

const restarted =
  "A file that the sandbox hides or protects was made or replaced on the host, so the sandbox was restarted. Its processes and its /tmp are gone."

export const renewing = <A extends Started>(
  start: Effect.Effect<A, BackendFailed, Scope.Scope | Notices>
): Effect.Effect<Renewing<A>, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const notices = yield* Notices
    const lock = yield* Effect.makeSemaphore(1)
    const tell = (notes: ReadonlyArray<string>): Effect.Effect<void> =>
      notes.length === 0 ? Effect.void : Effect.forEach(notes, notices.warn, { discard: true })
    const open = Effect.gen(function* () {
      const own = yield* Scope.fork(scope, ExecutionStrategy.sequential)
      const started = yield* start.pipe(
        Scope.extend(own),
        Effect.provideService(Notices, notices),
        Effect.onError((cause) => Scope.close(own, Exit.failCause(cause)))
      )
      return { started, own, isOpen: true }
    })

    let current = yield* open
    let generation = 0
    let commands = 0
    const renewIf = Effect.fnUntraced(function* (isDue: (started: A) => boolean): Effect.fn.Return<A, BackendFailed> {
      if (current.isOpen && !isDue(current.started)) return current.started
      if (current.isOpen && current.started.isAlive()) yield* notices.warn(restarted)
      current.isOpen = false
      generation++
      yield* Effect.uninterruptible(
        Effect.andThen(current.started.stop ?? Effect.void, Scope.close(current.own, Exit.void))
      )
      current = yield* open
      return current.started
    }, lock.withPermits(1))

    const isStale = (started: A): boolean => started.projectSync.isStale(commands === 0)
    const prepare = Effect.gen(function* () {
      const { projectSync } = current.isOpen && !isStale(current.started) ? current.started : yield* renewIf(isStale)
      yield* tell(yield* projectSync.sync(true))
      return generation
    })
    const leave = (): Effect.Effect<void> => {
      commands--
      const { projectSync } = current.started
      return current.isOpen
        ? Effect.flatMap(projectSync.sync(true), (notes) => tell([...notes, ...projectSync.review()]))
        : Effect.void
    }
    return {
      living: renewIf((started) => !started.isAlive()),
      latest: () => current.started,
      hooks: {
        prepare,
        around: (command) =>
          Effect.acquireUseRelease(
            Effect.sync(() => commands++),
            () => command,
            leave
          ),
        explain: (output) => explainDenial(output, current.started.restrictions)
      }
    }
  })
