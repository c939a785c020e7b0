/** What does not carry over from a home of Hermes Agent. docs/reference/compatibility.md gives the reasons. */
import * as Either from "effect/Either"
import { resolveModel, resolveOtherModel } from "../agent/resolveModel.js"
import { enabledPlugins } from "../config/plugins.js"
import { textOf } from "../cron/Job.js"
import { targetsOf } from "../cron/targets.js"
import { addressOf } from "../gateway/bots.js"
import { readRoute } from "../gateway/webhook/readRoute.js"
import { webhookSpec } from "../gateway/webhook/WebhookSpec.js"
import { serverEntries } from "../mcp/ServerSpec.js"
import { searchProvider } from "../web/searchProviders.js"
import type { Gap, Home } from "./Gap.js"
import { files, isInUse, jobs, setting, variable } from "./Gap.js"

const anyOf = (names: string): string => `(${names.trim().split(/\s+/).join("|")})`

const platforms = anyOf(`signal matrix mattermost homeassistant sms dingtalk feishu wecom wecom_callback weixin
  bluebubbles qqbot yuanbao msgraph_webhook relay buzz whatsapp`)

/** Each starts a platform's bot in Hermes Agent. */
const platformVariables = anyOf(`SIGNAL_HTTP_URL MATRIX_ACCESS_TOKEN MATRIX_PASSWORD MATTERMOST_TOKEN HASS_TOKEN
  TWILIO_ACCOUNT_SID DINGTALK_CLIENT_ID FEISHU_APP_ID WECOM_BOT_ID WECOM_CALLBACK_CORP_ID WEIXIN_TOKEN BLUEBUBBLES_SERVER_URL
  QQ_APP_ID YUANBAO_APP_ID MSGRAPH_WEBHOOK_ENABLED GATEWAY_RELAY_URL WHATSAPP_ENABLED`)

const chatLimits = anyOf(`allow_admin_from group_allow_admin_from group_allow_from allowed_topics allowed_guilds
  ignored_threads thread_require_mention require_mention_channels strict_mention`)

const chatEntrances = anyOf("allowed_roles group_allowed_users group_allowed_chats")

const features = anyOf(`compression computer_use curator dashboard delegation desktop goals honcho human_delay kanban
  loops lsp memory moa monitoring personalities prefill_messages_file quick_commands session_reset stt tts voice
  wake_word x_search agent.personalities agent.reasoning_effort display.personality`)

const noPlatform = "That platform is not supported, so its bot does not start."
const noChatLimit = "Whoever may talk to the bot is not held to that. Route such chats to a profile of their own."
const noEntrance = "Nobody gets in by a role or a group. Pair those people, or list their ids."
const noPrompt = "The model does not get that text. Put it in SOUL.md."

const pythonPlugins = ["plugins/*/__init__.py", "plugins/*/*/__init__.py"]

const isEnabled = (path: string, { resolution }: Home): boolean =>
  enabledPlugins(resolution.settings).some((name) => path.endsWith(`/${name}/__init__.py`))

const whyNot = (results: ReadonlyArray<Either.Either<unknown, string | { readonly message: string }>>): Array<string> =>
  results.filter(Either.isLeft).map(({ left }) => (typeof left === "string" ? left : left.message))

const closedWebhooks = ({ resolution, profile }: Home): Array<string> => {
  const spec = Either.getOrUndefined(webhookSpec(resolution))
  return (spec?.routes ?? [])
    .filter(([, { enabled }]) => enabled === undefined || isInUse(enabled))
    .flatMap(([name, fields]) =>
      whyNot([readRoute(name, fields, profile.name, spec?.secret)]).map((why) => `The webhook '${name}' is off: ${why}`)
    )
}

const warnings: ReadonlyArray<Omit<Gap, "status">> = [
  setting(/^hooks\.(?!(pre|post)_tool_call$).+/, "Only pre_tool_call and post_tool_call hooks run."),
  setting(
    /^proxy\.credential_source$/,
    "The proxy sends the value in force, which is the one in .env if Bitwarden fails.",
    (value) => value === "bitwarden"
  ),
  setting(/^privacy\.redact_pii$/, "Ids and phone numbers are not hidden from the model."),
  setting(
    /^security\.approval\.transport$/,
    "Questions go to the chat or the terminal that the command came from.",
    (value) => isInUse(value) && value !== "builtin"
  ),
  setting(/^skills\.guard_agent_created$/, "A write to skills/ asks a person, and is not scanned."),
  setting(/^code_execution\.mode$/, "Code runs in the session's directory.", (value) => value === "strict"),
  setting(
    /^(max_concurrent_sessions|agent\.run_budget_seconds|tool_loop_guardrails\.hard_stop_enabled)$/,
    "Use agent.max_turns and gateway.max_concurrent_turns."
  ),
  setting(/^provider_routing\.(only|ignore|data_collection)$/, "Set that limit in your OpenRouter account."),
  setting(
    /^secrets\.(?!(command|onepassword|bitwarden)\.)\w+\.enabled$/,
    "That secret manager is not supported. Call its program from secrets.command."
  ),
  setting(/^gateway\.trust_env$/, "The bots use the profile's proxy variables.", (value) => value === false),
  setting(/^agent\.system_prompt$|\.channel_prompts(?=\.)/, noPrompt),
  variable(/^HERMES_EPHEMERAL_SYSTEM_PROMPT$/, noPrompt),
  setting(new RegExp(`\\.${chatLimits}$`), noChatLimit),
  variable(new RegExp(`^(TELEGRAM|DISCORD|SLACK)_${chatLimits}$`, "i"), noChatLimit),
  setting(new RegExp(`\\.${chatEntrances}$`), noEntrance),
  variable(new RegExp(`^(TELEGRAM|DISCORD|SLACK)_${chatEntrances}$`, "i"), noEntrance),
  setting(new RegExp(`^((gateway\\.)?platforms\\.)?${platforms}\\.enabled$`), noPlatform),
  variable(new RegExp(`^${platformVariables}$`), noPlatform),
  // Hermes Agent's gateway exports the scalars at the top of config.yaml, and its /sethome used to write one there.
  setting(
    /^(?!TERMINAL_|GATEWAY_(ALLOW_ALL_USERS|MULTIPLEX_PROFILES)$)[A-Z][A-Z0-9_]*$/,
    "config.yaml sets no variable. Move each to the .env beside it.",
    (value) => value !== ""
  ),
  { find: closedWebhooks },
  files(
    pythonPlugins,
    "Python plugins do not load, so what they added or blocked is gone. Take them off plugins.enabled.",
    isEnabled
  ),
  files(["gateway.json"], "This older file is not read. Move its settings to config.yaml."),
  { find: ({ resolution }) => whyNot([resolveModel(resolution)]) },
  {
    find: ({ resolution }) =>
      resolution.settings["web.search_backend"] || resolution.settings["web.backend"]
        ? whyNot([searchProvider(resolution)]).map((why) => why.replace("Ask the user to", "For web_search,"))
        : []
  },
  { find: ({ resolution, host }) => whyNot(serverEntries(resolution, host).map(({ spec }) => spec)) },
  jobs(({ fault }) => (fault === undefined ? [] : [`does not run. ${fault}`])),
  jobs(({ fields, noAgent }, { resolution }) => {
    const provider = noAgent ? undefined : textOf(fields.provider)
    const model = provider && resolveOtherModel(resolution, "Its `provider`", textOf(fields.model), provider)
    return model && Either.isLeft(model) ? [`fails. ${model.left.reason}. Change it with \`hermes cron edit\`.`] : []
  }),
  jobs(({ fields, noAgent }) =>
    !noAgent && isInUse(fields.base_url) ? ["has a base_url, and fails unless that is its provider's address."] : []
  ),
  jobs(({ deliver, origin }, { resolution }) =>
    whyNot(targetsOf(deliver, origin, resolution)).map((why) => `cannot deliver. ${why}`)
  ),
  jobs(({ deliver, origin }, { resolution }) =>
    targetsOf(deliver, origin, resolution)
      .filter(Either.isRight)
      .filter(({ right }) => addressOf(resolution, right) === undefined)
      .map(({ right }) => `cannot deliver. Set the home channel of ${right.platform} in .env, or name a chat.`)
  ),
  jobs(({ skills, noAgent }, { skillFaults }) =>
    noAgent
      ? []
      : skills
          .flatMap((name) => skillFaults.get(name) ?? [])
          .map((why) => `fails. ${why} Change it with \`hermes cron edit\`.`)
  )
]

const notes: ReadonlyArray<Omit<Gap, "status">> = [
  files(["state.db", "sessions/sessions.json"], "Hermes Agent's sessions stay untouched, and cannot be resumed here."),
  files(pythonPlugins, "Python plugins do not load.", (path, home) => !isEnabled(path, home)),
  files(["memories/MEMORY.md", "memories/USER.md"], "The model does not get memories. Copy what it needs to SOUL.md."),
  setting(new RegExp(`^${features}(?=\\.|$)`), "This agent has no such feature."),
  setting(/^fallback_(model|providers)/, "A model that fails is not replaced by another."),
  setting(
    /^skills\.(external_dirs|trusted_project_dirs|inline_shell)$/,
    "Skills are plain files in the profile's skills/."
  ),
  setting(/^sessions\.auto_(prune|archive)$/, "conversations.db keeps a session until you delete it."),
  setting(/^security\.tirith_\w+$/, "The built-in rules judge each command."),
  setting(/^security\.redact_secrets$/, "Known secrets are always hidden.", (value) => value === false),
  setting(/^web\.extract_backend$/, "This machine fetches each page itself."),
  setting(/^browser\.allow_private_urls$/, "List the browser's private addresses in network.allow."),
  setting(
    /^browser\.(cloud_provider|cdp_url|camofox\..+|record_sessions)$/,
    "The browser is a fresh Chromium on this machine.",
    (value) => isInUse(value) && !/^local$/i.test(String(value))
  ),
  variable(/^HERMES_ALLOW_PRIVATE_URLS$/, "Use security.allow_private_urls."),
  variable(/^SUDO_PASSWORD$/, "sudo works only where it needs no password."),
  variable(/^MESSAGING_CWD$/, "Use terminal.cwd."),
  variable(/^HERMES_MAX_ITERATIONS$/, "Use agent.max_turns."),
  variable(/^HERMES_CA_BUNDLE$/, "Use NODE_EXTRA_CA_CERTS."),
  jobs(({ fields }) =>
    ["reasoning_effort", "attach_to_session"].flatMap((key) =>
      isInUse(fields[key]) ? [`runs without its ${key}.`] : []
    )
  )
]

export const gaps: ReadonlyArray<Gap> = [
  ...warnings.map((gap) => ({ ...gap, status: "warning" as const })),
  ...notes.map((gap) => ({ ...gap, status: "info" as const }))
]
