import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { Hook } from "../../domain/hooks/Hook.js"
import type { HookEnding } from "../../domain/hooks/reply.js"
import type { Profile } from "../../domain/host/Profile.js"

export interface HookRun {
  readonly argv: ReadonlyArray<string>
  readonly cwd: string
  /** All that the process gets. */
  readonly environment: Readonly<Record<string, string>>
  readonly input: string
  readonly timeoutSeconds: number
}

/** Starts shell hooks on this machine, and keeps each profile's list of approved ones. It decides nothing. */
export class HookHost extends Context.Tag("hermes/HookHost")<
  HookHost,
  {
    /** A timeout or an interruption kills the hook's process group. */
    readonly run: (run: HookRun) => Effect.Effect<HookEnding>
    readonly isListed: (profile: Profile, hook: Hook) => Effect.Effect<boolean>
    readonly list: (profile: Profile, hook: Hook) => Effect.Effect<void, WriteFailed>
  }
>() {}
