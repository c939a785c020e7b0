import * as Effect from "effect/Effect"
import type { Override } from "../../domain/config/ConfigLayer.js"
import { placeOf } from "../../domain/config/ConfigLayer.js"
import { describePlace } from "../../domain/config/files/Problem.js"
import { overruled } from "../../domain/config/pins.js"
import type { Resolution } from "../../domain/config/resolve.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { seesHostFiles } from "../../domain/sandbox/kinds.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"

/** Flags that stand for the `terminal.*` setting of the same name. */
export const terminalOverrides = (flags: Readonly<Record<string, string | undefined>>): Array<Override> =>
  Object.entries(flags).flatMap(([name, value]) =>
    value === undefined ? [] : { key: `terminal.${name}`, value, via: `--${name}` }
  )

/** A `--set` that loses must not lose in silence. */
export const warnOfLostOverlay = (resolution: Resolution): Effect.Effect<void, never, Notices> =>
  Effect.flatMap(Notices, ({ warn }) =>
    Effect.forEach(
      overruled(resolution, "launch"),
      ({ loser, winner }) => {
        const how = winner.source === "managed" ? "is managed by your administrator" : "is set by a stronger layer"
        return warn(`${loser.via} has no effect: '${loser.key}' ${how} (${describePlace(placeOf(winner))}).`)
      },
      { discard: true }
    )
  )

/** A command that is typed in one folder must not run in another in silence. */
export const warnOfPinnedDirectory = Effect.fnUntraced(function* (
  resolution: Resolution,
  { cwd, sandbox }: TerminalPolicy
): Effect.fn.Return<void, never, Notices | Launch> {
  const pin = resolution.leaves.get("terminal.cwd")?.winner
  if (pin?.source !== "managed" || !seesHostFiles(sandbox.backend) || cwd === (yield* Launch).host.cwd) return
  const place = describePlace(placeOf(pin))
  yield* (yield* Notices).warn(`commands run in ${cwd}, not here: your administrator pins terminal.cwd (${place}).`)
})
