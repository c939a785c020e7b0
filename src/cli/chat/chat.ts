import * as Effect from "effect/Effect"
import type { Override } from "../../domain/config/ConfigLayer.js"
import { terminalOverrides } from "../config/overlay.js"
import type { CliCommand, CliServices, Explained } from "../core/CliCommand.js"
import { defineCommand, json, toggle, valued } from "../core/CliCommand.js"
import { placeFlags } from "../terminal/exec.js"

export const chatFlags = {
  query: valued("query", "TEXT", "Send this one message, print the answer and exit.", "q"),
  resume: valued("resume", "ID", "Resume a stored session. `last` is the newest.", "r"),
  last: toggle("continue", "The same as --resume last.", "c"),
  model: valued("model", "NAME", "Use this model.", "m"),
  ...placeFlags,
  yolo: toggle("yolo", "Skip approval prompts. The floor, approvals.deny and a pinned mode still hold."),
  json
}

type ChatInput = Readonly<
  Record<"query" | "resume" | "model" | "backend" | "cwd", string | undefined> &
    Record<"last" | "yolo" | "json", boolean>
>

export const chatOverrides = ({ backend, cwd, model }: ChatInput): Array<Override> => [
  ...terminalOverrides({ backend, cwd }),
  ...(model === undefined ? [] : [{ key: "model.default", value: model, via: "--model" }])
]

export const startChat = ({
  query,
  resume,
  last,
  yolo,
  json
}: ChatInput): Effect.Effect<number, Explained, CliServices> =>
  Effect.flatMap(
    Effect.promise(() => import("./runChat.js")),
    ({ runChat }) => runChat({ query, resume: resume ?? (last ? "last" : undefined), yolo, json })
  )

export const chat: CliCommand = defineCommand(chatFlags, {
  name: "chat",
  summary: "Talk to an agent that works under this profile's policy.",
  details:
    "With -q or piped input there are no approval prompts: approvals.single_query_mode decides. Bare `hermes` on a terminal does the same as this.",
  examples: [
    "hermes chat",
    "hermes chat -q 'Why do the tests fail?'",
    "hermes chat -q 'Is CI green?' --json",
    "hermes chat --resume last"
  ],
  overrides: chatOverrides,
  run: startChat
})

export const setup: CliCommand = defineCommand(
  {},
  {
    name: "setup",
    summary: "Choose a model provider, its key and a backend.",
    examples: ["hermes setup", "hermes -p work setup"],
    run: () =>
      Effect.flatMap(
        Effect.promise(() => import("./runSetup.js")),
        ({ runSetup }) => runSetup
      )
  }
)
