/** The sandboxes that this process has open, one for each key, and their idle timers. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { Sandbox } from "../../services/sandbox/Backends.js"
import type { Egress } from "../network/Egress.js"

export interface OpenSandbox {
  readonly sandbox: Sandbox
  /** Absent where the sandbox has no proxy. */
  readonly egress: Egress | undefined
}

interface Slot {
  readonly lock: Effect.Semaphore
  /** Those that hold the lock or wait for it. */
  visitors: number
  opened?:
    | { readonly sandbox: OpenSandbox; readonly scope: Scope.CloseableScope; readonly timer?: NodeJS.Timeout }
    | undefined
}

export interface PendingSandbox {
  readonly open: Effect.Effect<OpenSandbox, BackendFailed, Scope.Scope>
  /** 0 means that it stays open. */
  readonly idleSeconds: number
  /** Called each time that long has passed since the last `touch`. */
  readonly onIdle: () => void
}

export class OpenSandboxes {
  private readonly slots = new Map<string, Slot>()

  keys(): Array<string> {
    return [...this.slots.keys()]
  }

  get(key: string, { open, idleSeconds, onIdle }: PendingSandbox): Effect.Effect<OpenSandbox, BackendFailed> {
    return this.inTurn(key, (slot) =>
      Effect.gen(function* () {
        if (slot.opened !== undefined) return slot.opened.sandbox
        const scope = yield* Scope.make()
        return yield* Effect.onExit(Scope.extend(open, scope), (exit) => {
          if (Exit.isFailure(exit)) return Scope.close(scope, exit)
          const millis = Math.min(idleSeconds * 1000, 2 ** 31 - 1)
          slot.opened = {
            sandbox: exit.value,
            scope,
            ...(millis > 0 && { timer: setInterval(onIdle, millis).unref() })
          }
          return Effect.void
        })
      })
    )
  }

  touch(key: string): void {
    this.slots.get(key)?.opened?.timer?.refresh()
  }

  /** Whoever asks for the sandbox meanwhile waits, and then gets it anew. */
  release(key: string, first: Effect.Effect<void> = Effect.void): Effect.Effect<void> {
    return this.inTurn(key, (slot) =>
      Effect.gen(function* () {
        yield* first
        const { opened } = slot
        slot.opened = undefined
        clearInterval(opened?.timer)
        if (opened !== undefined) yield* Scope.close(opened.scope, Exit.void)
      })
    ).pipe(Effect.uninterruptible)
  }

  private inTurn<A, E>(key: string, use: (slot: Slot) => Effect.Effect<A, E>): Effect.Effect<A, E> {
    return Effect.acquireUseRelease(
      Effect.sync(() => {
        const slot = this.slots.get(key) ?? { lock: Effect.unsafeMakeSemaphore(1), visitors: 0 }
        this.slots.set(key, slot)
        slot.visitors++
        return slot
      }),
      (slot) => slot.lock.withPermits(1)(use(slot)),
      (slot) =>
        Effect.sync(() => {
          if (--slot.visitors === 0 && slot.opened === undefined) this.slots.delete(key)
        })
    )
  }
}
