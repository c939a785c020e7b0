import * as Effect from "effect/Effect"
import { flagsAgainstPins } from "../../domain/config/pins.js"
import { commandFor } from "../../domain/host/Profile.js"
import { findConversation, newConversationId } from "../../programs/agent/conversations.js"
import { describeAgent } from "../../programs/agent/describeAgent.js"
import { currentModel } from "../../programs/agent/runTurn.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { pipeCommand } from "../../programs/terminal/runCommand.js"
import { withSession } from "../../programs/terminal/withSession.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { Stdio } from "../../services/Stdio.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { askOnTerminal } from "../approvals/askOnTerminal.js"
import { warnOfLostOverlay } from "../config/overlay.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { UsageError } from "../core/UsageError.js"
import type { Chat, ChatEffect } from "./ChatState.js"
import { isYolo, say, yoloBanner } from "./ChatState.js"
import { converse } from "./converse.js"
import { recap } from "./resume.js"
import { slashCommand, slashWords } from "./slashCommands.js"
import { historyFile, rememberLine } from "./typedLines.js"

export interface ChatOptions {
  readonly query: string | undefined
  readonly resume: string | undefined
  readonly yolo: boolean
  readonly json: boolean
}

type Launched<A> = Effect.Effect<A, Explained, CliServices>

const inSession = <A>(chat: Chat, effect: ChatEffect<A>): Launched<A> =>
  Effect.suspend(() =>
    effect.pipe(withSession({ id: chat.id, surface: "chat", yolo: chat.yolo, approver: chat.approver }), withProfile())
  )

/** It meets the same policy as the agent's commands, and the model does not see it. */
const runOwnCommand = (command: string): ChatEffect =>
  Effect.gen(function* () {
    const { status, exitCode } = yield* pipeCommand(command, { stdout: (yield* Stdio).stdout.write })
    if (exitCode !== 0) yield* say(status === "timeout" ? "The command timed out." : `exit status ${exitCode}`, "dim")
  })

const nextLine = (chat: Chat): ChatEffect<string | undefined> =>
  Effect.gen(function* () {
    const backend = yield* Effect.match((yield* TerminalScope).policy, {
      onSuccess: (policy) => policy.backend,
      onFailure: () => "no policy"
    })
    const editor = yield* (yield* Stdio).lines
    const line = yield* editor.read({
      prompt: `${backend}${(yield* isYolo) ? " ⚠ YOLO" : ""} ❯ `,
      history: yield* historyFile,
      words: slashWords
    })
    if (line?.trim()) yield* rememberLine(chat, line.trim())
    return line?.trim()
  })

/** False when the line failed. */
const handle = (chat: Chat, line: string): Launched<boolean> =>
  Effect.gen(function* () {
    const work =
      slashCommand(chat, line) ??
      (line.startsWith("!") ? runOwnCommand(line.slice(1)) : Effect.asVoid(converse(chat, line)))
    const { screen, interrupt } = yield* Stdio
    const stopped = screen.isOnStdin() ? Effect.as(interrupt, "stopped" as const) : Effect.never
    if ((yield* Effect.raceFirst(inSession(chat, work), stopped)) === "stopped") yield* say("\nStopped.", "yellow")
    return true
  }).pipe(Effect.catchAll(({ message }) => Effect.as(say(message, "red"), false)))

const farewell = (chat: Chat, active: string): ChatEffect =>
  Effect.gen(function* () {
    const isStored = (yield* (yield* Conversations).list()).some(({ id }) => id === chat.id)
    const command = commandFor((yield* ProfileConfig).profile.name, active)
    if (isStored) yield* say(`To go on: ${command} chat --resume ${chat.id}`, "dim")
  })

export const runChat = ({ query, resume, yolo, json }: ChatOptions): Launched<number> =>
  Effect.gen(function* () {
    if (json && query === undefined)
      return yield* new UsageError({ message: "--json prints one answer, so it needs -q TEXT." })
    const stdio = yield* Stdio
    const isLive = query === undefined && stdio.screen.isOnStdin()
    const terminal = isLive ? yield* stdio.terminal : undefined
    const resolution = yield* withProfile()(
      Effect.flatMap(ProfileConfig, (config) => Effect.zipRight(currentModel, config.resolution))
    )
    const [pinned] = flagsAgainstPins(resolution)
    if (pinned !== undefined) return yield* pinned
    yield* warnOfLostOverlay(resolution)
    const earlier = resume === undefined ? undefined : yield* withProfile()(findConversation(resume))
    const chat: Chat = {
      id: earlier?.id ?? (yield* newConversationId),
      yolo: yolo || earlier?.yolo === true,
      startsInYolo: yolo,
      isOver: false,
      typed: [],
      approver: terminal && askOnTerminal(terminal)
    }
    if (isLive)
      yield* inSession(
        chat,
        Effect.flatMap(describeAgent, (text) => say(`${text} /help lists the commands.`, "dim"))
      )
    if (isLive && earlier !== undefined) yield* inSession(chat, recap(chat.id))
    if (yield* inSession(chat, isYolo)) yield* yoloBanner
    const { advisoryBanner } = yield* Effect.promise(() => import("../config/advisories.js"))
    const compromised = yield* withProfile()(advisoryBanner)
    if (compromised !== undefined) yield* say(compromised, "red")

    let isSound = true
    if (query !== undefined) isSound = (yield* inSession(chat, converse(chat, query, json))).ending === "done"
    while (query === undefined && !chat.isOver) {
      const line = yield* inSession(chat, nextLine(chat))
      if (line === undefined) break
      if (line !== "" && !(yield* handle(chat, line))) isSound = isLive
    }
    yield* inSession(chat, farewell(chat, yield* (yield* Profiles).active))
    return isSound ? 0 : 1
  })
