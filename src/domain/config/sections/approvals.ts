import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

const whenNobodyAnswers = kinds.choice("deny", "approve")

export const approvalsSettings = {
  "approvals.mode": setting(kinds.choice("smart", "manual", "off"), {
    default: "smart",
    help: "Who approves a risky command: the model and then you, you alone, or nobody needs to."
  }),
  "approvals.smart_policy": setting(kinds.text, { help: "Your own rules for smart mode's model." }),
  "approvals.timeout": setting(kinds.amount, {
    default: 300,
    help: "Seconds to wait for an answer. Silence is a refusal."
  }),
  "approvals.cron_mode": setting(whenNobodyAnswers, { default: "deny", help: "The answer for scheduled jobs." }),
  "approvals.single_query_mode": setting(whenNobodyAnswers, {
    default: "deny",
    help: "The answer when the command line has no terminal to ask on."
  }),
  "approvals.unattended_mode": setting(whenNobodyAnswers, {
    default: "deny",
    help: "The answer for webhook and API sessions, and for an MCP client that cannot ask."
  }),
  "approvals.deny": setting(kinds.textOrTexts, {
    default: [],
    grows: true,
    entries: "commands",
    help: "Globs for commands that never run. The entries of all layers add up."
  }),
  "approvals.destructive_slash_confirm": setting(kinds.flag, {
    default: true,
    help: "Ask before /new, /reset, /clear, /undo and /quit --delete."
  }),
  "approvals.mcp_reload_confirm": setting(kinds.flag, { default: true, help: "Ask before /reload-mcp." }),
  command_allowlist: setting(kinds.texts, {
    default: [],
    lenient: true,
    help: "What needs no approval: a command's text, a glob, a rule's key or a program's name."
  }),
  hooks_auto_accept: setting(kinds.flag, {
    default: false,
    lenient: true,
    help: "Run the shell hooks under `hooks` without asking first."
  })
}
