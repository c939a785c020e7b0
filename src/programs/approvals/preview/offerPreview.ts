/** The preview that an approval prompt offers. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Judgement } from "../../../domain/policy/judge.js"
import type { TerminalPolicy } from "../../../domain/policy/TerminalPolicy.js"
import { describeChanges, whyIncomplete } from "../../../domain/sandbox/preview/describePreview.js"
import type { Preview } from "../../../domain/sandbox/preview/Preview.js"
import { OutputWindow } from "../../../domain/terminal/OutputWindow.js"
import type { ShellState } from "../../../domain/terminal/ShellState.js"
import { visible } from "../../../domain/text/visible.js"
import { Previews } from "../../../services/preview/Previews.js"
import type { PreviewServices } from "./previewCommand.js"
import { previewCommand } from "./previewCommand.js"

/** How a shell command that waits for an approval would run. */
export interface PendingCommand {
  /** Absent means that of a new session. */
  readonly state: ShellState | undefined
  readonly hasInput: boolean
}

/** Runs the preview. Its text has no secret that the profile knows, and no control character but newlines. */
export type RunPreview = Effect.Effect<string, never, PreviewServices>

/** A chat's message has to hold it beside the question. */
const linesForEachKind = 8
const lastLines = 3

const describe = (preview: Preview, output: string, redact: (text: string) => string): string => {
  const changes = preview.changes.map((each) => ({ ...each, path: redact(each.path) }))
  const said = preview.exitCode === 0 ? [] : redact(output).split("\n").filter(Boolean).slice(-lastLines)
  return [
    ...describeChanges({ ...preview, changes }, linesForEachKind),
    ...[whyIncomplete(preview) ?? []].flat(),
    ...said.map((line) => `  > ${visible(line.slice(0, 200))}`)
  ].join("\n")
}

const runFor = ({ command, cwd }: Judgement, policy: TerminalPolicy, { state, hasInput }: PendingCommand): RunPreview =>
  Effect.suspend(() => {
    const { redact } = policy.credentialFiles
    const output = new OutputWindow(16 * 1024)
    const stdout = (chunk: Uint8Array): Effect.Effect<void> => Effect.sync(() => output.add(chunk))
    // Input can be read only once, and the real command needs it.
    const unread = hasInput ? ["the command did not get its input"] : []
    return Effect.match(
      previewCommand(command, { state, directory: cwd ?? undefined, granted: policy.granted, stdout }),
      {
        onSuccess: (preview) => describe({ ...preview, gaps: [...preview.gaps, ...unread] }, output.text(), redact),
        onFailure: ({ message }) => visible(redact(message))
      }
    )
  })

/** There is one if every open finding is about the project's files, and this machine can make an overlay. */
export const offerPreview = (
  judgement: Judgement,
  policy: TerminalPolicy,
  pending: PendingCommand
): Effect.Effect<RunPreview | undefined, never, Previews> =>
  Effect.gen(function* () {
    const targets = judgement.open.map(({ paths = [] }) => paths)
    const spec = policy.forPreview(judgement.cwd ?? policy.cwd)
    if (targets.some((paths) => paths.length === 0) || Either.isLeft(spec)) return undefined
    return (yield* (yield* Previews).covers(spec.right, targets.flat()))
      ? runFor(judgement, policy, pending)
      : undefined
  })
