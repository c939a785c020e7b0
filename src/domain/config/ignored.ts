/** Settings that a user may rely on and that have no effect here. Saying so is part of "shown is run". */

import * as Redacted from "effect/Redacted"
import { entriesOf, layersInForce } from "./blocklistEntries.js"
import { placeOf } from "./ConfigLayer.js"
import type { Closure } from "./closedKeys.js"
import { describeClosure } from "./closedKeys.js"
import { isDockerFlag } from "./dockerFlagLeaves.js"
import type { Problem } from "./files/Problem.js"
import { describePlace } from "./files/Problem.js"
import type { Closed, Resolution, Resolved } from "./resolve.js"
import { settingsByKey } from "./settings.js"

const report = ({ winner }: Resolved): Problem => ({
  ...placeOf(winner),
  message: `${winner.key} has no effect in this version. Do not rely on it.`
})

/** Those that concern running a command. They are reported whenever one runs. */
export const inertSettings = ({ leaves }: Resolution): Array<Problem> =>
  Array.from(settingsByKey)
    .filter(([key, { inert }]) => inert === true && key.startsWith("terminal."))
    .flatMap(([key, setting]) => {
      const resolved = leaves.get(key)
      const changed = resolved !== undefined && JSON.stringify(resolved.value) !== JSON.stringify(setting.default)
      return changed ? [report(resolved)] : []
    })

/** Lists that are written and switched off, for `doctor`. */
export const ignoredRestrictions = (resolution: Resolution): Array<Problem> =>
  ["security.website_blocklist.domains", "security.website_blocklist.shared_files"].flatMap((key) =>
    (resolution.leaves.get(key)?.layers ?? [])
      .filter((layer) => entriesOf(layer).length > 0 && !layersInForce(resolution, key).includes(layer))
      .map((layer) => ({
        ...placeOf(layer),
        message: `${key} has no effect until security.website_blocklist.enabled is true.`
      }))
  )

/** The user's values for closed keys. Hermes Agent writes its defaults into `config.yaml`, and those are no choice. */
export const lostLeaves = ({ closed }: Resolution): Closed["leaves"] =>
  closed.leaves.filter(
    ({ leaf: { key, value, via } }) =>
      !isDockerFlag(via) &&
      ![settingsByKey.get(key)?.default, "", "auto", {}].some(
        (usual) => JSON.stringify(usual) === JSON.stringify(value)
      )
  )

export interface Lost extends Problem {
  readonly key: string
  readonly closure: Closure
}

/** A line for each key and variable that the user set and a pin has closed. */
export const lostToPins = (resolution: Resolution): Array<Lost> =>
  [
    ...lostLeaves(resolution).map(({ leaf, closure }) => ({ ...placeOf(leaf), key: leaf.key, closure })),
    ...resolution.closed.variables
      .filter(({ variable }) => variable.source !== "project" && Redacted.value(variable.value).trim() !== "")
      .map(({ variable: { file = "shell", line }, closure }) => ({ file, line, key: closure.key, closure }))
  ].map((lost) => ({
    ...lost,
    message: `${lost.key} has no effect: it is closed by ${describeClosure(lost.closure)} (${describePlace(lost.closure)}). Remove it, or ask for it in user_may_set.`
  }))

/** Those are said whenever a command runs, and the rest by `doctor`. */
export const changesSandbox = ({ key, closure }: Lost): boolean =>
  closure.by === "terminal.backend" || /^(terminal|network)\./.test(key)
