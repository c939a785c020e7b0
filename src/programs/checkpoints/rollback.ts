/** `/rollback`, for the terminal's chat and a gateway's. It gives the text of its reply. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { ConversationsFailed } from "../../domain/agent/Message.js"
import type { Checkpoint, CheckpointFailed } from "../../domain/checkpoints/Checkpoint.js"
import { except, isEmpty } from "../../domain/checkpoints/Comparison.js"
import { describeAge, describeCause, describeSteps } from "../../domain/checkpoints/describeUndo.js"
import { listPaths } from "../../domain/checkpoints/words.js"
import { headAndTail } from "../../domain/terminal/forModel.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { resolvePath } from "../../domain/text/paths.js"
import { Conversations } from "../../services/agent/Conversations.js"
import type { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import type { SecretScope } from "../../services/config/SecretScope.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { startOnHost } from "./assess.js"
import { showDiff } from "./showDiff.js"
import { applyUndo, historyAt, planUndo } from "./undo.js"

const usage = [
  "/rollback N takes the files back to before N, and the last exchange with them. It keeps your own edits.",
  "/rollback N --all overwrites those too.",
  "/rollback diff N shows what has changed since.",
  "/rollback N FILE restores one file."
].join("\n")

/** A turn's checkpoint also holds what its commands destroyed. */
const isWithinATurn = ({ kind, time, session }: Checkpoint, all: ReadonlyArray<Checkpoint>): boolean =>
  kind === "command" &&
  all.some(
    (turn) =>
      turn.kind === "turn" && turn.session === session && turn.time <= time && Date.parse(time) <= (turn.ended ?? 0)
  )

/** With `isShared`, other people's sessions work in the same project, and only this one's checkpoints count. */
export const rollback = Effect.fnUntraced(function* (
  conversation: string,
  argument: string,
  { isShared }: { readonly isShared: boolean }
): Effect.fn.Return<
  string,
  CheckpointFailed | PolicyUnavailable | ConversationsFailed,
  Checkpoints | TerminalScope | SecretScope | Conversations
> {
  const terminal = yield* (yield* TerminalScope).policy
  const { checkpoints: policy } = terminal
  const directory = startOnHost(terminal)
  if (directory === undefined)
    return `The ${terminal.backend} backend's files are not on this machine, so they have no checkpoints.`
  const { project, checkpoints } = yield* historyAt(directory, policy)
  const own = checkpoints.filter(({ session }) => !isShared || session === conversation)
  const listed = own.filter((each) => !isWithinATurn(each, own)).slice(0, 20)
  if (listed.length === 0)
    return policy.isEnabled
      ? `There is no checkpoint of ${project} yet.`
      : "Checkpoints are off. Set checkpoints.enabled to true."
  if (argument.trim() === "") {
    const now = yield* Clock.currentTimeMillis
    const lines = listed.map(
      (each, at) => `${at + 1}. ${each.id}  ${describeAge(now - Date.parse(each.time))}, before ${describeCause(each)}`
    )
    return [`Checkpoints of ${project}:`, ...lines, "", usage].join("\n")
  }

  const [, isDiff, wanted = "", rest = ""] = /^(diff\s+)?(\S+)\s*(.*)$/is.exec(argument.trim()) ?? []
  const checkpoint = /^\d{1,3}$/.test(wanted) ? listed[Number(wanted) - 1] : own.find(({ id }) => id === wanted)
  if (checkpoint === undefined) return `There is no such checkpoint. /rollback lists ${listed.length}.\n${usage}`
  const file = rest === "--all" ? "" : rest.replace(/^(["'])(.*)\1$/s, "$2")
  const paths = file === "" ? [] : [resolvePath(file, { cwd: checkpoint.project, home: "/" })]
  const since = own.filter(({ time }) => time > checkpoint.time)
  const plan = yield* planUndo(checkpoint, policy, paths, since)
  if (isEmpty(plan.comparison))
    return `${file === "" ? "Nothing differs" : `Nothing at ${file} differs`} from checkpoint ${wanted}.`
  if (isDiff !== undefined) return headAndTail((yield* showDiff(plan, policy)).join("\n"))

  const kept = rest === "" ? plan.later : []
  const comparison = except(plan.comparison, kept)
  const keptLine = `Kept later edits: ${listPaths(kept, checkpoint.project, 10)}. /rollback ${checkpoint.id} --all overwrites them.`
  if (isEmpty(comparison)) return keptLine
  const undo = yield* applyUndo(checkpoint, comparison, policy, conversation)
  const isForgotten =
    file === "" &&
    checkpoint.kind !== "undo" &&
    checkpoint.session === conversation &&
    (yield* (yield* Conversations).undo(conversation))
  return [
    `Back to before ${describeCause(checkpoint)}:`,
    ...describeSteps(comparison, checkpoint.project, 20),
    ...(kept.length > 0
      ? [keptLine]
      : plan.later.length > 0
        ? [`Overwrote later edits: ${listPaths(plan.later, checkpoint.project, 10)}.`]
        : []),
    `${isForgotten ? "The last exchange is taken back too. " : ""}/rollback ${undo.id} reverses this.`
  ].join("\n")
})
