import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const agentSettings = {
  toolsets: setting(kinds.textOrTexts, {
    default: [],
    help: "The toolsets of a surface that has no entry in `platform_toolsets`. Empty means all."
  }),
  "agent.disabled_toolsets": setting(kinds.textOrTexts, {
    default: [],
    grows: true,
    help: "Toolsets that no surface has. All layers are combined."
  }),
  "agent.max_turns": setting(kinds.limit, {
    default: 90,
    lenient: true,
    help: "How often the model may be asked for one message of yours. 0 means no limit."
  }),
  "budget.tokens_per_turn": setting(kinds.limit, {
    default: 0,
    help: "Tokens that one turn may use, on any surface. 0 means no limit."
  }),
  "budget.tokens_per_day": setting(kinds.limit, {
    default: 0,
    help: "Tokens that the profile may use in a UTC day, on all surfaces together. 0 means no limit."
  }),
  "budget.bot_tokens_per_day": setting(kinds.limit, {
    default: 30_000_000,
    help: "Tokens that the profile's chat users, webhooks and jobs may use in a UTC day together. 0 means no limit."
  }),
  "budget.user_tokens_per_turn": setting(kinds.limit, {
    default: 2_000_000,
    help: "Tokens that one turn of a chat user, a webhook or a job may use. 0 means no limit."
  }),
  "budget.user_tokens_per_day": setting(kinds.limit, {
    default: 10_000_000,
    help: "Tokens that one chat user with their jobs, or one webhook route, may use in a UTC day. 0 means no limit."
  }),
  "skills.disabled": setting(kinds.textOrTexts, {
    default: [],
    grows: true,
    entries: "names",
    help: "Skills that no session lists or loads. All layers are combined."
  }),
  context_file_max_chars: setting(kinds.amount, {
    harmless: true,
    help: "How many characters of one context file the model gets. Unset means 20,000."
  }),
  "display.file_mutation_verifier": setting(kinds.flag, {
    default: true,
    harmless: true,
    help: "Name, under a reply, each edit that did not happen."
  })
}
