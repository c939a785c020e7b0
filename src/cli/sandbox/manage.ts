import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { printable } from "../../domain/text/printable.js"
import * as BackendsBuiltIn from "../../layers/sandbox/BackendsBuiltIn.js"
import * as SandboxFilesHost from "../../layers/sandbox/SandboxFilesHost.js"
import type { Outcome } from "../../programs/sandbox/Outcome.js"
import type { Losses } from "../../programs/sandbox/pruneSandboxes.js"
import { pruneSandboxes } from "../../programs/sandbox/pruneSandboxes.js"
import { stopSandboxes } from "../../programs/sandbox/stopSandboxes.js"
import type { Found, SandboxListing } from "../../programs/sandbox/surveySandboxes.js"
import { surveySandboxes } from "../../programs/sandbox/surveySandboxes.js"
import { Stdio } from "../../services/Stdio.js"
import type { Backends } from "../../services/sandbox/Backends.js"
import type { SandboxFiles } from "../../services/sandbox/SandboxFiles.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import type { Printed } from "../core/output.js"
import { complain, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"
import { describeTrouble, listing, outcomeJson, question, sandboxJson, troubleJson, workspaceJson } from "./render.js"

interface Flags {
  readonly json: boolean
  readonly all: boolean
}

type Run = Effect.Effect<number, Explained, CliServices>

/** `use` says whether it did all that was asked. */
const withSurvey = (
  { all }: Flags,
  use: (survey: SandboxListing) => Effect.Effect<boolean, Explained, CliServices | Backends | SandboxFiles>
): Run =>
  Effect.gen(function* () {
    const survey = yield* surveySandboxes(all)
    for (const trouble of survey.troubles) yield* complain(describeTrouble(trouble))
    return (yield* use(survey)) && survey.troubles.every(({ isFormer }) => isFormer) ? 0 : 1
  }).pipe(Effect.scoped, Effect.provide(Layer.merge(BackendsBuiltIn.layer, SandboxFilesHost.layer)))

/** What was left undone goes to stderr. */
const tell = ({ result, error }: Outcome<unknown>, lines: Partial<Record<typeof result, string>>): Printed =>
  result === "done" || result === "planned"
    ? print(printable(lines[result] ?? ""))
    : complain(error ?? lines[result] ?? "")

export const list = (flags: Flags): Run =>
  withSurvey(flags, (survey) =>
    Effect.gen(function* () {
      yield* flags.json
        ? printJson({
            sandboxes: survey.sandboxes.map(sandboxJson),
            workspaces: survey.workspaces.map(workspaceJson),
            problems: survey.troubles.map(troubleJson)
          })
        : print(listing(survey, yield* Clock.currentTimeMillis))
      return true
    })
  )

const named = (id: string, { sandboxes }: SandboxListing, { all }: Flags): Effect.Effect<Found, Explained> => {
  const [first, second] = sandboxes.filter(({ record }) => id !== "" && record.id.startsWith(id))
  if (second !== undefined) return new UsageError({ message: `'${id}' starts several IDs. Give more of it.` })
  const message = `There is no sandbox '${id}'${all ? "" : " in this profile"}. See \`hermes sandbox list --all\`.`
  return first === undefined ? Effect.fail({ _tag: "SandboxNotFound", message }) : Effect.succeed(first)
}

export const stop = (flags: Flags & { readonly force: boolean; readonly ids: ReadonlyArray<string> }): Run =>
  withSurvey(flags, (survey) =>
    Effect.gen(function* () {
      const chosen = new Set(yield* Effect.forEach(flags.ids, (id) => named(id, survey, flags)))
      const outcomes = yield* stopSandboxes(chosen.size > 0 ? [...chosen] : survey.sandboxes, flags.force)
      const sandboxes = outcomes.map(outcomeJson(sandboxJson))
      if (flags.json) yield* printJson({ sandboxes, problems: survey.troubles.map(troubleJson) })
      else if (outcomes.length === 0) yield* print("Nothing to stop.")
      for (const outcome of flags.json ? [] : outcomes) {
        const { id } = outcome.item.record
        yield* tell(outcome, {
          done: `Stopped ${id}.`,
          "in use": `A live process holds ${id}. Pass --force to stop it and end its commands.`
        })
      }
      return outcomes.every(({ result }) => result === "done")
    })
  )

const pruneLines = (what: string): Parameters<typeof tell>[1] => ({
  done: `Removed ${what}.`,
  planned: `Would remove ${what}.`,
  "in use": `Kept ${what}, which is in use.`,
  "not confirmed": `Kept ${what}, whose files exist nowhere else. Pass --yes to remove it without a question.`
})

export const prune = (
  flags: Flags & { readonly dryRun: boolean; readonly workspaces: boolean; readonly yes: boolean }
): Run =>
  withSurvey(flags, (survey) =>
    Effect.gen(function* () {
      const { ask } = yield* Stdio
      const confirm = (losses: Losses): Effect.Effect<boolean> =>
        flags.yes ? Effect.succeed(true) : Effect.map(ask(question(losses)), (answer) => answer?.trim() === "delete")
      const { sandboxes, workspaces } = yield* pruneSandboxes(survey, { ...flags, confirm })
      const outcomes = [...sandboxes, ...workspaces]
      if (flags.json) {
        yield* printJson({
          sandboxes: sandboxes.map(outcomeJson(sandboxJson)),
          workspaces: workspaces.map(outcomeJson(workspaceJson)),
          problems: survey.troubles.map(troubleJson)
        })
      } else {
        if (outcomes.length === 0) yield* print("Nothing to remove.")
        for (const outcome of sandboxes) yield* tell(outcome, pruneLines(outcome.item.record.id))
        for (const outcome of workspaces) yield* tell(outcome, pruneLines(`the workspace ${outcome.item.path}`))
      }
      return outcomes.every(({ result }) => result !== "failed" && result !== "not confirmed")
    })
  )
