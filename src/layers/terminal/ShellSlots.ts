import * as Effect from "effect/Effect"
import { BackendFailed } from "../../domain/sandbox/BackendFailed.js"

/** One warm shell's place. */
export interface ShellSlot {
  /** The sandbox's key. */
  readonly sandbox: string
  readonly isBusy: () => boolean
  /** Closes the shell. Its session goes on in a new one. */
  readonly vacate: Effect.Effect<void>
}

export interface SlotLimits {
  readonly perSandbox: number
  readonly perProcess: number
  readonly waitSeconds: number
}

const pollMillis = 50

/** Bounds the number of warm shells. */
export class ShellSlots {
  /** Longest idle first. */
  private readonly taken = new Set<ShellSlot>()

  constructor(private readonly limits: SlotLimits = { perSandbox: 32, perProcess: 256, waitSeconds: 30 }) {}

  take(slot: ShellSlot, backend: string): Effect.Effect<void, BackendFailed> {
    const { perSandbox, perProcess, waitSeconds } = this.limits
    return Effect.gen(this, function* () {
      for (let waited = 0; waited <= waitSeconds * 1000; waited += pollMillis) {
        const others = [...this.taken].filter((other) => other !== slot)
        const neighbours = others.filter((other) => other.sandbox === slot.sandbox)
        const crowd = neighbours.length >= perSandbox ? neighbours : others.length >= perProcess ? others : undefined
        const idle = crowd?.find((other) => !other.isBusy())
        if (crowd === undefined || idle !== undefined) {
          this.taken.add(slot)
          if (idle === undefined) return
          this.taken.delete(idle)
          return yield* idle.vacate
        }
        yield* Effect.sleep(pollMillis)
      }
      const reason = `all shells stayed busy for ${waitSeconds} s (the limit is ${perSandbox} per sandbox, ${perProcess} per process). Retry later.`
      return yield* new BackendFailed({ backend, reason })
    })
  }

  /** Marks the slot as just used. */
  touch(slot: ShellSlot): void {
    if (this.taken.delete(slot)) this.taken.add(slot)
  }

  leave(slot: ShellSlot): void {
    this.taken.delete(slot)
  }
}
