/** `hermes checkpoints list`, `status`, `prune` and `clear`. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { CheckpointFailed } from "../../domain/checkpoints/Checkpoint.js"
import { day, megabyte, orNoLimit } from "../../domain/checkpoints/CheckpointPolicy.js"
import { describeAge, describeCause } from "../../domain/checkpoints/describeUndo.js"
import { counted, describeSize } from "../../domain/checkpoints/words.js"
import { textNode } from "../../domain/config/files/ConfigNode.js"
import { amount, decode } from "../../domain/config/kinds.js"
import { visible } from "../../domain/text/visible.js"
import { currentHistory } from "../../programs/checkpoints/undo.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { Pruned } from "../../services/checkpoints/Checkpoints.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { Stdio } from "../../services/Stdio.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import type { Printed } from "../core/output.js"
import { columns, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"

type Ran = Effect.Effect<number, Explained, CliServices>

export const runList = ({ json, all }: { readonly json: boolean; readonly all: boolean }): Ran =>
  Effect.gen(function* () {
    const history = yield* currentHistory
    const found = all ? yield* (yield* Checkpoints).list : history.checkpoints
    if (json)
      return yield* printJson(
        found.map(({ id, time, command, session, files, bytes, kind, project }) => ({
          id,
          time,
          command,
          session,
          files,
          bytes,
          kind,
          project
        }))
      )
    if (found.length === 0)
      return yield* print(`There is no checkpoint${all ? "" : ` of ${visible(history.project)}`}.`)
    const now = yield* Clock.currentTimeMillis
    const rows = found.map((each) => [
      each.id,
      describeAge(now - Date.parse(each.time)),
      each.files.toLocaleString("en"),
      describeSize(each.bytes),
      ...(all ? [visible(each.project)] : []),
      describeCause(each)
    ])
    yield* print(columns([["ID", "TAKEN", "FILES", "SIZE", ...(all ? ["PROJECT"] : []), "BEFORE"], ...rows]).join("\n"))
  }).pipe(withProfile(), Effect.as(0))

export const runStatus = ({ json }: { readonly json: boolean }): Ran =>
  Effect.gen(function* () {
    const [{ policy }, store] = [yield* currentHistory, yield* Checkpoints]
    const [all, bytes, now] = [yield* store.list, yield* store.usedBytes, yield* Clock.currentTimeMillis]
    const projects = [...new Set(all.map(({ project }) => project))].map((project) => {
      const own = all.filter((each) => each.project === project)
      return { project, checkpoints: own.length, newest: own[0]?.time ?? "" }
    })
    const limit = Number.isFinite(policy.limits.total) ? policy.limits.total : null
    if (json)
      return yield* printJson({
        enabled: policy.isEnabled,
        directory: store.directory,
        checkpoints: all.length,
        bytes,
        max_bytes: limit,
        projects
      })
    const rows = projects.map(({ project, checkpoints, newest }) => [
      visible(project),
      String(checkpoints),
      describeAge(now - Date.parse(newest))
    ])
    const size = `${describeSize(bytes)}${limit === null ? "" : ` of ${describeSize(limit)}`}`
    const summary = `Checkpoints are ${policy.isEnabled ? "on" : "off"}. ${store.directory} holds ${counted(all.length, "checkpoint")}, in ${size}.`
    yield* print(
      [summary, ...(rows.length === 0 ? [] : ["", ...columns([["PROJECT", "CHECKPOINTS", "NEWEST"], ...rows])])].join(
        "\n"
      )
    )
  }).pipe(withProfile(), Effect.as(0))

const printPruned = ({ removed, freed }: Pruned, json: boolean): Printed =>
  json
    ? printJson({ removed, freed_bytes: freed })
    : print(`Removed ${counted(removed, "checkpoint")}, and freed ${describeSize(freed)}.`)

const limitFrom = (
  flag: string,
  text: string | undefined,
  unit: number,
  otherwise: number
): Effect.Effect<number, UsageError> => {
  const given = text === undefined ? undefined : decode(amount, textNode(text))
  if (text !== undefined && given === undefined)
    return new UsageError({ message: `${flag} must be ${amount.expected}.` })
  return Effect.succeed(given === undefined ? otherwise : orNoLimit(given * unit))
}

export const runPrune = (input: {
  readonly json: boolean
  readonly days: string | undefined
  readonly megabytes: string | undefined
}): Ran =>
  Effect.gen(function* () {
    const { limits } = (yield* currentHistory).policy
    const age = yield* limitFrom("--retention-days", input.days, day, limits.age)
    const total = yield* limitFrom("--max-size-mb", input.megabytes, megabyte, limits.total)
    yield* printPruned(yield* (yield* Checkpoints).prune({ ...limits, age, total }), input.json)
  }).pipe(withProfile(), Effect.as(0))

export const runClear = ({ json, yes }: { readonly json: boolean; readonly yes: boolean }): Ran =>
  Effect.gen(function* () {
    const store = yield* Checkpoints
    const count = (yield* store.list).length
    const question = `This removes ${counted(count, "checkpoint")} for good. Go on? [y/N]`
    const answer = yes || count === 0 ? "yes" : yield* (yield* Stdio).ask(question)
    if (!/^y(es)?$/i.test(answer?.trim() ?? ""))
      return yield* new CheckpointFailed({
        reason: `Nothing was removed.${answer === undefined ? " With no terminal, add --yes." : ""}`
      })
    yield* printPruned(yield* store.clear, json)
  }).pipe(withProfile(), Effect.as(0))
