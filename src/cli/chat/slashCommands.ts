import * as Effect from "effect/Effect"
import { describeFile } from "../../domain/agent/contextFile.js"
import { charactersPerToken } from "../../domain/agent/history.js"
import { closest, didYouMean } from "../../domain/text/closest.js"
import { contextFiles } from "../../programs/agent/contextFiles.js"
import { findConversation, newConversationId } from "../../programs/agent/conversations.js"
import { describeAgent, describeYolo, whyYoloIsFixed } from "../../programs/agent/describeAgent.js"
import { agentTools } from "../../programs/agent/runTurn.js"
import { systemPrompt } from "../../programs/agent/systemPrompt.js"
import { changeSetting } from "../../programs/config/changeSetting.js"
import { reloadServers } from "../../programs/mcp/remoteTools.js"
import { endSession } from "../../programs/terminal/withSession.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Stdio } from "../../services/Stdio.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { columns } from "../core/output.js"
import type { Chat, ChatEffect } from "./ChatState.js"
import { oneLine, say } from "./ChatState.js"
import { recap } from "./resume.js"
import { skillCommand } from "./skillCommand.js"
import { deleteSession } from "./typedLines.js"

interface SlashCommand {
  readonly names: readonly [string, ...Array<string>]
  readonly argument?: string
  readonly help: string
  readonly run: (chat: Chat, argument: string) => ChatEffect
}

type Confirmation = "approvals.destructive_slash_confirm" | "approvals.mcp_reload_confirm"

/** `always` turns the setting off. With no terminal to ask on, a command goes ahead only if it is off. */
const confirmed = (key: Confirmation, question: string, action: ChatEffect): ChatEffect =>
  Effect.gen(function* () {
    if (!(yield* (yield* ProfileConfig).resolution).settings[key]) return yield* action
    const { screen, lines } = yield* Stdio
    if (!screen.isOnStdin())
      return yield* say(`This needs a confirmation, and there is no terminal. Set ${key} to false.`, "yellow")
    const answer =
      (yield* (yield* lines).read({ prompt: `${question} [y]es | [a]lways | [N]o: ` }))?.trim().toLowerCase() ?? ""
    if (!/^(y|yes|a|always)$/.test(answer)) return yield* say("Cancelled.")
    if (answer.startsWith("a"))
      yield* Effect.catchAll(changeSetting(key, "false"), ({ message }) => say(message, "yellow"))
    yield* action
  })

const destructive = (question: string, action: ChatEffect): ChatEffect =>
  confirmed("approvals.destructive_slash_confirm", question, action)

/** The old session's approvals, jobs and shell end with it. */
const switchTo = (chat: Chat, id: string, yolo: boolean): ChatEffect =>
  Effect.map(endSession(chat.id), () => void Object.assign(chat, { id, yolo, typed: [] }))

const startAnew = (chat: Chat, clearsScreen: boolean): ChatEffect =>
  destructive(
    "Start a new session? This one stays stored, and its jobs end.",
    Effect.gen(function* () {
      const { stderr } = yield* Stdio
      yield* switchTo(chat, yield* newConversationId, chat.startsInYolo)
      if (clearsScreen && stderr.isTerminal()) yield* stderr.write("\x1b[2J\x1b[H")
      yield* say(`New session ${chat.id}.`, "dim")
    })
  )

const toggleYolo = (chat: Chat): ChatEffect =>
  Effect.gen(function* () {
    const fixed = yield* whyYoloIsFixed
    if (fixed !== undefined) return yield* say(fixed, "yellow")
    chat.yolo = !chat.yolo
    yield* (yield* Conversations).setYolo(chat.id, chat.yolo)
    yield* say(describeYolo(chat.yolo), chat.yolo ? "red" : undefined)
  })

const resume = (chat: Chat, wanted: string): ChatEffect =>
  Effect.gen(function* () {
    if (wanted === "") {
      const recent = (yield* (yield* Conversations).list()).slice(0, 15)
      const rows = recent.map(({ id, title }) => [id === chat.id ? "*" : "", id, oneLine(title, 60)])
      return yield* say(
        recent.length === 0
          ? "No session is stored yet."
          : [...columns(rows), "Give /resume the start of an id."].join("\n")
      )
    }
    const { id, yolo } = yield* findConversation(wanted)
    if (id !== chat.id) yield* switchTo(chat, id, yolo || chat.startsInYolo)
    yield* recap(id)
  })

const context = (chat: Chat): ChatEffect =>
  Effect.gen(function* () {
    const tokens = (value: unknown): string =>
      `about ${Math.ceil(JSON.stringify(value).length / charactersPerToken)} tokens`
    const [messages, tools] = [yield* (yield* Conversations).messages(chat.id), yield* agentTools]
    const rows = [
      ["System prompt", tokens(yield* systemPrompt)],
      [`${tools.length} tools`, tokens(tools)],
      [`${messages.length} messages`, tokens(messages)]
    ]
    const { soul, project } = yield* contextFiles
    const files = [...(soul ? [soul] : []), ...project].map(describeFile)
    yield* say([...columns(rows), ...columns(files)].join("\n"))
  })

const reloadMcp: ChatEffect = confirmed(
  "approvals.mcp_reload_confirm",
  "Start the MCP servers anew? What they hold in memory is lost.",
  Effect.gen(function* () {
    yield* (yield* TerminalScope).policy
    const states = yield* reloadServers
    if (states.length === 0) yield* say("This chat has no MCP server. Name one under mcp_servers in config.yaml.")
    for (const { name, offers, fault } of states)
      yield* say(
        fault ?? `${name}: ${offers.length} tool${offers.length === 1 ? "" : "s"}`,
        fault ? "yellow" : undefined
      )
  })
)

const quit = (chat: Chat, argument: string): ChatEffect => {
  const leave = Effect.sync(() => {
    chat.isOver = true
  })
  if (argument === "") return leave
  if (argument !== "--delete") return say("/quit takes only --delete.", "yellow")
  return destructive("Delete this session for good?", Effect.andThen(deleteSession(chat), leave))
}

const commands: ReadonlyArray<SlashCommand> = [
  { names: ["new", "reset"], help: "Start a new session.", run: (chat) => startAnew(chat, false) },
  { names: ["clear"], help: "The same, on a clear screen.", run: (chat) => startAnew(chat, true) },
  {
    names: ["undo"],
    help: "Take back your last message and its answer.",
    run: (chat) =>
      destructive(
        "Take back the last exchange? What its tools did stays done, unlike with /rollback.",
        Conversations.pipe(
          Effect.flatMap(({ undo }) => undo(chat.id)),
          Effect.flatMap((undone) => say(undone ? "Taken back." : "There is nothing to take back."))
        )
      )
  },
  {
    names: ["rollback"],
    argument: "[diff] [N [FILE]]",
    help: "List the checkpoints, or take the files back to one.",
    run: (chat, argument) =>
      Effect.promise(() => import("../../programs/checkpoints/rollback.js")).pipe(
        Effect.flatMap(({ rollback }) => rollback(chat.id, argument, { isShared: false })),
        Effect.flatMap(say)
      )
  },
  { names: ["resume"], argument: "[ID]", help: "List the stored sessions, or go on with one.", run: resume },
  { names: ["yolo"], help: "Skip approval prompts in this session, or ask again.", run: toggleYolo },
  { names: ["context"], help: "Show what the model is sent.", run: context },
  { names: ["skill"], argument: "[NAME [TEXT]]", help: "List the skills, or load one and send it.", run: skillCommand },
  {
    names: ["cron"],
    argument: "[ACTION …]",
    help: "List, add and change scheduled jobs.",
    run: (_, argument) =>
      Effect.promise(() => import("../../programs/cron/cronCommand.js")).pipe(
        Effect.flatMap(({ cronCommand }) => cronCommand(argument)),
        Effect.flatMap(say)
      )
  },
  {
    names: ["reload"],
    help: "Read .env and config.yaml, and show the result.",
    run: () => Effect.flatMap(describeAgent, say)
  },
  { names: ["reload-mcp"], help: "Connect to the MCP servers anew.", run: () => reloadMcp },
  {
    names: ["help"],
    help: "Show this list.",
    run: () => {
      const rows = commands.map(({ names, argument = "", help }) => [
        `${names.map((name) => `/${name}`).join(", ")} ${argument}`,
        help
      ])
      return say(
        columns(
          [
            ...rows,
            ["!COMMAND", "Run a command yourself, where the agent's run."],
            ["Ctrl-C", "Stop the model or its tool."]
          ],
          "  "
        ).join("\n")
      )
    }
  },
  { names: ["quit", "exit"], argument: "[--delete]", help: "Leave, and with --delete remove this session.", run: quit }
]

export const slashWords: ReadonlyArray<string> = commands.flatMap(({ names }) => names.map((name) => `/${name}`))

/** There is none for a line that only starts with a path, as in `/etc/hosts looks odd`. */
export const slashCommand = (chat: Chat, line: string): ChatEffect | undefined => {
  const [, word, argument = ""] = /^\/([\w-]+)(?:\s+(.*))?$/s.exec(line) ?? []
  if (word === undefined) return undefined
  const command = commands.find(({ names }) => names.includes(word.toLowerCase()))
  // `/yolo off` must not turn it on, nor `/undo 3` take back one.
  if (command !== undefined && command.argument === undefined && argument !== "")
    return say(`/${word} takes nothing after it, so nothing was done.`, "yellow")
  return (
    command?.run(chat, argument) ??
    say(`/${word} is not a command.${didYouMean(closest(`/${word}`, slashWords)) || " /help lists them."}`, "yellow")
  )
}
