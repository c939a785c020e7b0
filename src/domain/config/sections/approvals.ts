import * as kinds from "../kinds.js"
import { ownRules } from "../ownRules.js"
import { setting } from "./Setting.js"

const whenNobodyAnswers = kinds.choice("deny", "approve")

export const approvalsSettings = {
  "approvals.mode": setting(kinds.choice("smart", "manual", "off"), {
    default: "smart",
    help: "Who approves risky commands: a model and then you (smart), only you (manual), or nobody (off)."
  }),
  "approvals.smart_policy": setting(kinds.text, { help: "Your own rules for smart mode's model." }),
  "approvals.timeout": setting(kinds.amount, {
    default: 300,
    help: "Seconds to wait for an answer. No answer is a refusal."
  }),
  "approvals.cron_mode": setting(whenNobodyAnswers, {
    default: "deny",
    help: "The decision on risky commands in scheduled jobs."
  }),
  "approvals.single_query_mode": setting(whenNobodyAnswers, {
    default: "deny",
    help: "The decision when the command line has no terminal for a prompt."
  }),
  "approvals.unattended_mode": setting(whenNobodyAnswers, {
    default: "deny",
    help: "The decision for webhooks, the API, and MCP clients that cannot prompt."
  }),
  "approvals.deny": setting(kinds.textOrTexts, {
    default: [],
    grows: true,
    entries: "commands",
    help: "Globs for commands that never run. All layers are combined."
  }),
  "approvals.rules": setting(ownRules, {
    default: [],
    grows: true,
    help: "Your own rules, each of which asks about a command or blocks it. All layers are combined."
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
