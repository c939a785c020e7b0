import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const gatewaySettings = {
  "gateway.multiplex_profiles": setting(kinds.flag, {
    default: false,
    lenient: true,
    variable: "GATEWAY_MULTIPLEX_PROFILES",
    formerly: "multiplex_profiles",
    help: "The default profile's gateway serves the other profiles too."
  }),
  "gateway.multiplex_profile_allowlist": setting(kinds.commaList, {
    lenient: true,
    formerly: "multiplex_profile_allowlist",
    help: "Which other profiles it serves. Unset means all."
  }),
  "gateway.allow_all_users": setting(kinds.flag, {
    default: false,
    lenient: true,
    opensAccess: true,
    variableWins: true,
    variable: "GATEWAY_ALLOW_ALL_USERS",
    formerly: "allow_all_users",
    help: "Let anybody talk to the bots. The variable beats config.yaml."
  }),
  "gateway.allowed_users": setting(kinds.commaList, {
    default: [],
    lenient: true,
    variableWins: true,
    onlyFrom: "variable",
    variable: "GATEWAY_ALLOWED_USERS",
    help: "Users who may talk to every bot. A profile sets it by the variable alone."
  }),
  "gateway.max_concurrent_turns": setting(kinds.amount, {
    default: 16,
    harmless: true,
    help: "How many of this profile's chats the gateway answers at once."
  }),
  "streaming.enabled": setting(kinds.flag, {
    default: true,
    harmless: true,
    help: "On Telegram, Discord and Slack, show a reply while it is written, by editing one message."
  }),
  "streaming.edit_interval": setting(kinds.seconds, {
    default: 1.5,
    harmless: true,
    help: "Seconds before that message appears, and between its edits. A platform's rate limit may make it longer."
  }),
  "display.tool_progress": setting(
    kinds.withAliases(kinds.choice("off", "new", "all", "verbose"), { false: "off", true: "all" }),
    {
      default: "all",
      harmless: true,
      help: "What that message shows of a running tool: nothing, its name (`new`), or also the start of its main argument."
    }
  ),
  "agent.restart_drain_timeout": setting(kinds.amount, {
    default: 60,
    harmless: true,
    help: "Seconds that a stopping gateway gives its running turns and jobs."
  }),
  unauthorized_dm_behavior: setting(kinds.choice("pair", "ignore", "decline"), {
    default: "pair",
    lenient: true,
    formerly: "gateway.unauthorized_dm_behavior",
    help: "What a stranger's direct message gets: a pairing code, nothing, or one refusal a day."
  }),
  unauthorized_dm_decline_message: setting(kinds.name, {
    default: "I can only chat with my owner.",
    harmless: true,
    help: "The reply that `decline` sends."
  }),
  group_sessions_per_user: setting(kinds.flag, {
    default: true,
    lenient: true,
    help: "Each member of a group has a conversation of their own with the bot."
  }),
  thread_sessions_per_user: setting(kinds.flag, { default: false, lenient: true, help: "The same in a thread." }),
  "gateway.strict": setting(kinds.flag, {
    default: false,
    help: "Deliver only files that are new or in an allowed directory, and fetch none from a sandbox."
  }),
  "gateway.media_delivery_allow_dirs": setting(kinds.textOrTexts, {
    default: [],
    help: "Directories whose files are deliverable at any age, also below a system directory."
  }),
  "gateway.trust_recent_files": setting(kinds.flag, {
    default: true,
    help: "In strict mode, deliver a file from elsewhere if it is new."
  }),
  "gateway.trust_recent_files_seconds": setting(kinds.amount, {
    help: "How many seconds a file counts as new. Unset means 600."
  })
}
