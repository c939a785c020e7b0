import * as Effect from "effect/Effect"
import { Stdio } from "../services/Stdio.js"
import { approvals } from "./approvals/approvals.js"
import { audit } from "./audit/audit.js"
import { auth } from "./auth/auth.js"
import { chat, chatFlags, chatOverrides, setup, startChat } from "./chat/chat.js"
import { checkpoints, undo } from "./checkpoints/checkpoints.js"
import { config } from "./config/config.js"
import type { CliCommand } from "./core/CliCommand.js"
import { defineCommand, operand } from "./core/CliCommand.js"
import { renderHelp } from "./core/help.js"
import { painter, print } from "./core/output.js"
import { cron } from "./cron/cron.js"
import { doctor } from "./doctor/doctor.js"
import { cp } from "./files/cp.js"
import { gateway } from "./gateway/gateway.js"
import { pairing } from "./gateway/pairing.js"
import { guard } from "./guard/guard.js"
import { mcp } from "./mcp/mcp.js"
import { media } from "./media/media.js"
import { network } from "./network/network.js"
import { policy } from "./policy/policy.js"
import { profile } from "./profile/profile.js"
import { run } from "./run/run.js"
import { sandbox } from "./sandbox/sandbox.js"
import { secrets } from "./secrets/secrets.js"
import { serve } from "./serve/serve.js"
import { skills } from "./skills/skills.js"
import { exec } from "./terminal/exec.js"
import { shell } from "./terminal/shell.js"

const completions: CliCommand = defineCommand(
  { shell: operand("SHELL") },
  {
    name: "completions",
    summary: "Print completions for bash, zsh or fish.",
    examples: ["source <(hermes completions bash)", "hermes completions fish > ~/.config/fish/completions/hermes.fish"],
    run: (input) =>
      Effect.promise(() => import("./completions.js")).pipe(
        Effect.flatMap(({ completionsFor }) => completionsFor(root, input.shell)),
        Effect.flatMap(print),
        Effect.as(0)
      )
  }
)

export const root: CliCommand = defineCommand(chatFlags, {
  name: "hermes",
  summary: "Decides whether, where and with which secrets an agent's commands run, then runs them.",
  details: "With no command, on a terminal, it starts a chat. The flags are those of `hermes chat`.",
  examples: [
    "hermes run -- claude",
    "hermes exec -- uname -a",
    "hermes approvals test -- 'git push --force'",
    "hermes config set terminal.backend docker",
    "hermes config explain terminal.backend",
    "hermes -p work doctor"
  ],
  subcommands: [
    run,
    chat,
    setup,
    auth,
    secrets,
    exec,
    shell,
    undo,
    checkpoints,
    cp,
    media,
    sandbox,
    mcp,
    gateway,
    pairing,
    serve,
    policy,
    approvals,
    network,
    guard,
    audit,
    config,
    skills,
    cron,
    profile,
    doctor,
    completions
  ],
  instead: {
    login: "Use an API key, with `hermes auth add`.",
    model: "Choose one with `hermes setup`.",
    tools: "Set platform_toolsets with `hermes config edit`.",
    update: "Update it with npm."
  },
  overrides: chatOverrides,
  run: (input) =>
    Effect.gen(function* () {
      if (Object.values(input).some(Boolean) || (yield* Stdio).screen.isOnStdin()) return yield* startChat(input)
      return yield* Effect.as(print(renderHelp(root, [root.name], yield* painter)), 0)
    })
})
