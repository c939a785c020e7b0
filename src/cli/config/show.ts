/** `hermes config`, `get` and `explain`. */

import * as Effect from "effect/Effect"
import { describeClosure } from "../../domain/config/closedKeys.js"
import { SettingNotSet } from "../../domain/config/errors.js"
import type { ExplainedLayer, Explanation } from "../../domain/config/explain.js"
import { explain, explainLeaf } from "../../domain/config/explain.js"
import { describePlace } from "../../domain/config/files/Problem.js"
import { pinnedKeys } from "../../domain/config/pins.js"
import type { Resolution } from "../../domain/config/resolve.js"
import { isVariableKey, keysByVariable, owningKey, settingsByKey } from "../../domain/config/settings.js"
import type { BackendKind } from "../../domain/sandbox/BackendKind.js"
import { backendKind } from "../../domain/sandbox/kinds.js"
import type { SandboxSpec } from "../../domain/sandbox/SandboxSpec.js"
import { printable } from "../../domain/text/printable.js"
import { explainIn, shownResolution } from "../../programs/config/readSettings.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand, toggle } from "../core/CliCommand.js"
import { columns, painter, print, printJson, showValue } from "../core/output.js"
import { warnOfLostOverlay } from "./overlay.js"

const shown = Effect.tap(shownResolution, warnOfLostOverlay)

const origin = ({ file, line, via }: ExplainedLayer): string =>
  file === null ? (via ?? "") : `${file}${line === null ? "" : `:${line}`}${via === null ? "" : ` (${via})`}`

/** The defaults worth a line: those that every backend uses, and the chosen backend's main ones. */
const isHeadline = (key: string, { headline, networkKey }: BackendKind<SandboxSpec>): boolean =>
  ["terminal.backend", "terminal.cwd", "terminal.timeout", networkKey, ...headline].includes(key)

const overview = (resolution: Resolution, all: boolean): Array<Explanation> => {
  const backend = backendKind(resolution.settings["terminal.backend"])
  const settings = Array.from(resolution.leaves.values())
    // A platform's variable has a line of its own below.
    .filter(({ winner: { key, via = "" } }) => !(settingsByKey.get(key)?.variableWins && isVariableKey(via)))
    .filter(
      ({ winner: { key, source } }) =>
        all ||
        source === "managed" ||
        isHeadline(key, backend) ||
        (source !== "default" && owningKey(key) !== undefined)
    )
    .map((resolved) => explainLeaf(resolution, resolved))
  const variables = Array.from(resolution.variables)
    .filter(
      ([name, { source, secrecy }]) =>
        !name.startsWith("TERMINAL_") &&
        (source === "managed" ||
          (source !== "shell" && source !== "project" && (all || secrecy !== "plain" || keysByVariable.has(name))))
    )
    .flatMap(([name]) => explain(resolution, name) ?? [])
  return [...settings, ...variables]
}

export const show: CliCommand = defineCommand(
  { all: toggle("all", "Also show defaults, and keys that hermes does not use."), json },
  {
    name: "show",
    summary: "Show the settings in force, and where each comes from.",
    examples: ["hermes config", "hermes -p work config --all"],
    run: (input) =>
      Effect.gen(function* () {
        const { profile } = yield* ProfileConfig
        const resolution = yield* shown
        const { directory, exists, enforce } = resolution.managed
        const pinned = pinnedKeys(resolution.managed)
        const rows = overview(resolution, input.all)
        if (input.json) {
          const settings = rows.map(({ layers: _, ...row }) => row)
          yield* printJson({ profile: profile.name, managed: exists ? { directory, enforce, pinned } : null, settings })
          return 0
        }
        const paint = yield* painter
        const header = columns([
          ["Profile", `${profile.name} (${profile.directory})`],
          ["Managed", exists ? `${directory}${enforce ? " (enforced)" : ""}` : `none (${directory} does not exist)`],
          ...(exists ? [["Pinned", pinned.join(", ") || "nothing"]] : [])
        ])
        const body = columns(
          rows.map(({ key, value, source, layers }) => [
            key,
            showValue(value),
            source,
            layers.slice(-1).map(origin).join("")
          ])
        ).map((line, index) =>
          rows[index]?.source === "default" ? paint("dim", line) : rows[index]?.pinned ? paint("bold", line) : line
        )
        yield* print([...header, "", ...body].join("\n"))
        return 0
      }).pipe(withProfile())
  }
)

export const get: CliCommand = defineCommand(
  { json, key: operand("KEY") },
  {
    name: "get",
    summary: "Print a key's resolved value.",
    details: "Secrets are masked. The exit status is 1 if the key is unset or unknown.",
    examples: ["hermes config get terminal.backend", "hermes config get terminal.docker_env --json"],
    run: (input) =>
      Effect.gen(function* () {
        const { key, value } = yield* Effect.flatMap(shown, (resolution) => explainIn(resolution, input.key))
        if (value === null) return yield* new SettingNotSet({ key, declared: true })
        yield* input.json ? printJson(value) : print(showValue(value))
        return 0
      }).pipe(withProfile())
  }
)

const leafVerdict = ({ key, value, source, pinned }: Explanation): string =>
  value === null ? `${key} is not set` : `${key} = ${showValue(value)} (${source}${pinned ? ", pinned" : ""})`

const closedLines = ({ closed_by: closure }: Explanation): Array<string> => {
  if (closure === undefined) return []
  const place = describePlace({ file: closure.file, line: closure.line ?? undefined })
  return [printable(`It is closed by ${describeClosure({ by: closure.key })} (${place}), and keeps its default.`)]
}

/** A pin covers one key, so a section has no single source. */
const groupVerdict = ({ key, layers }: Explanation): string => {
  const count = (some: ReadonlyArray<ExplainedLayer>): number => new Set(some.map((layer) => layer.key)).size
  const pinned = count(layers.filter(({ source }) => source === "managed"))
  return `${key}: ${pinned} of ${count(layers)} ${count(layers) === 1 ? "key" : "keys"} pinned`
}

export const explainCommand: CliCommand = defineCommand(
  { json, key: operand("KEY") },
  {
    name: "explain",
    summary: "Show every layer's value for a key, and which won.",
    details: "Layers, weakest first: default, shell, env, launch (--set), config, launch (flags of exec), managed.",
    examples: ["hermes config explain terminal.backend"],
    run: (input) =>
      Effect.gen(function* () {
        const explanation = yield* Effect.flatMap(shown, (resolution) => explainIn(resolution, input.key))
        if (input.json) return yield* Effect.as(printJson(explanation), 0)
        const { key, layers } = explanation
        const paint = yield* painter
        const isGroup = layers.some((layer) => layer.key !== key)
        const rows = columns(
          layers.map((layer) => [
            layer.won ? "→" : " ",
            ...(isGroup ? [layer.key] : []),
            layer.source,
            layer.value === null ? "(invalid)" : showValue(layer.value),
            origin(layer)
          ])
        ).map((line, index) => (layers[index]?.won ? line : paint("dim", line)))
        const verdict = isGroup ? groupVerdict(explanation) : leafVerdict(explanation)
        yield* print([paint("bold", printable(verdict)), ...closedLines(explanation), ...rows].join("\n"))
        return 0
      }).pipe(withProfile())
  }
)
