import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { textNode } from "../../domain/config/files/ConfigNode.js"
import { flagsAgainstPins } from "../../domain/config/pins.js"
import { networkEntries } from "../../domain/config/sections/network.js"
import { commandFor } from "../../domain/host/Profile.js"
import { dockerfile } from "../../domain/run/dockerfile.js"
import type { RunPolicy } from "../../domain/run/RunPolicy.js"
import { printable } from "../../domain/text/printable.js"
import * as PendingApprovalsFiles from "../../layers/approvals/PendingApprovalsFiles.js"
import { searchedFiles } from "../../layers/guard/searchedFiles.js"
import * as RunsSandboxed from "../../layers/run/RunsSandboxed.js"
import * as BackendsBuiltIn from "../../layers/sandbox/BackendsBuiltIn.js"
import { availableResolution } from "../../programs/config/readSettings.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { runProgram } from "../../programs/run/runProgram.js"
import { withSession } from "../../programs/terminal/withSession.js"
import { PendingApprovals } from "../../services/approvals/PendingApprovals.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { SearchedFiles } from "../../services/guard/SearchedFiles.js"
import { Launch } from "../../services/Launch.js"
import { Notices } from "../../services/Notices.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { Runs } from "../../services/run/Runs.js"
import type { Terminal } from "../../services/Stdio.js"
import { Stdio } from "../../services/Stdio.js"
import { askOnTerminal } from "../approvals/askOnTerminal.js"
import { warnOfLostOverlay, warnOfPinnedDirectory } from "../config/overlay.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { complain, inColour, noPaint, print, printJson } from "../core/output.js"
import { UsageError } from "../core/UsageError.js"
import { renderReceipt } from "./renderReceipt.js"

export interface RunInput {
  readonly program: ReadonlyArray<string>
  readonly allow: ReadonlyArray<string>
  readonly json: boolean
  readonly dockerfile: boolean
}

const confirmOn =
  (terminal: Terminal) =>
  (question: string): Effect.Effect<boolean> =>
    terminal.discardInput.pipe(
      Effect.andThen(terminal.write(`${printable(question)} [y/N] `)),
      Effect.andThen(terminal.readLine),
      Effect.map((line) => /^y(es)?$/i.test(line?.trim() ?? ""))
    )

/** Each use prints the warnings that have come since the last. */
const warningPrinter: Effect.Effect<Effect.Effect<void>, never, Notices | Stdio> = Effect.gen(function* () {
  const [{ warnings }, stdio] = [yield* Notices, yield* Stdio]
  let printed = 0
  return Effect.gen(function* () {
    const all = yield* warnings
    yield* Effect.forEach(all.slice(printed), (text) => complain(`warning: ${text}`))
    printed = all.length
  }).pipe(Effect.provideService(Stdio, stdio))
})

/** As for `exec`, one word may be shell text. */
const argvOf = (words: ReadonlyArray<string>): ReadonlyArray<string> =>
  words.length === 1 && /[\s;&|<>$]/.test(words.join()) ? ["bash", "-c", ...words] : words

const greeting = ({ backend, network, profile }: RunPolicy): string =>
  `in a ${backend} sandbox, network ${network.mode}. Answer questions with \`${commandFor(profile)} approvals pending\`.`

const inSandbox = ({ program, allow, json }: RunInput): Effect.Effect<number, Explained, CliServices> =>
  Effect.gen(function* () {
    const [stdio, { host }, { inform }, { launchProfile }] = yield* Effect.all([Stdio, Launch, Notices, Profiles])
    const terminal = yield* stdio.terminal
    const printWarnings = yield* warningPrinter
    const running = Effect.gen(function* () {
      const resolution = yield* availableResolution
      const [pinned] = flagsAgainstPins(resolution)
      if (pinned !== undefined) return yield* pinned
      yield* warnOfLostOverlay(resolution)
      const services = yield* Effect.context<Notices | Launch>()
      const { redact } = yield* SecretScope
      return yield* runProgram({
        argv: argvOf(program),
        allow,
        sparesStdout: json,
        confirm: terminal && confirmOn(terminal),
        onStart: (policy) =>
          Effect.provide(warnOfPinnedDirectory(resolution, policy), services).pipe(
            Effect.andThen(printWarnings),
            Effect.andThen(terminal === undefined ? Effect.void : inform(greeting(policy)))
          )
      }).pipe(
        // A backend's own words can quote a setting, and a setting can hold a secret.
        Effect.catchAll(({ _tag, message }) =>
          Effect.flatMap(redact(message), (text) => Effect.fail({ _tag, message: text }))
        )
      )
    })
    const ended = yield* Effect.flatMap(Runs, ({ newId }) => newId).pipe(
      Effect.flatMap((id) =>
        withSession({ id: `run-${id}`, surface: "run", approver: terminal && askOnTerminal(terminal) })(running)
      ),
      withProfile(),
      Effect.provide(Layer.provide(RunsSandboxed.layer, BackendsBuiltIn.layer)),
      Effect.provideService(PendingApprovals, PendingApprovalsFiles.make(host.root)),
      Effect.provideService(SearchedFiles, searchedFiles(host.home)),
      Effect.either,
      Effect.ensuring(printWarnings)
    )
    if (ended._tag === "Left") {
      const { _tag, message: reason } = ended.left
      const [status, exit_code] =
        _tag === "CommandRefused" || _tag === "SettingPinned"
          ? (["refused", 126] as const)
          : (["unavailable", 125] as const)
      yield* complain(reason)
      if (json) yield* printJson({ status, exit_code, reason, profile: launchProfile })
      return exit_code
    }
    const receipt = ended.right
    if (json) yield* printJson({ status: "ran", ...receipt, reason: null, profile: launchProfile })
    else {
      const lines = renderReceipt(receipt, stdio.stderr.hasColours() ? inColour : noPaint)
      yield* Effect.ignore(stdio.stderr.write(`${lines.join("\n")}\n`))
    }
    return receipt.exit_code
  })

export const startRun = (input: RunInput): Effect.Effect<number, Explained, CliServices> => {
  const wrong = (message: string): Effect.Effect<never, UsageError> => new UsageError({ message })
  if (input.dockerfile)
    return input.program.length > 0 ? wrong("--dockerfile takes no program.") : Effect.as(print(dockerfile()), 0)
  if (!input.program[0]) return wrong("Name a program, as in `hermes run -- claude`.")
  const [fault] = input.allow.flatMap((entry) => networkEntries.faultIn?.(textNode(entry)) ?? [])
  return fault === undefined ? inSandbox(input) : wrong(`--allow: ${fault.message}`)
}
