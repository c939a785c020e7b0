/** The chat platforms, webhooks and the chat API. As in Hermes Agent, each key's variable beats `config.yaml`. */

import type { Value } from "../files/ConfigNode.js"
import type { Kind } from "../kinds.js"
import * as kinds from "../kinds.js"
import { namesOf } from "../platformNames.js"
import type { Setting } from "./Setting.js"
import { dictionary, joined, setting } from "./Setting.js"

type Rows = Readonly<Record<string, Omit<Setting, "kind"> & { readonly kind: Kind<Value> }>>

type Prefixed<P extends string, R extends Rows> = { readonly [K in keyof R & string as `${P}.${K}`]: R[K] }

/** As a row's `variable`: it has none. */
const none = ""

/** The rows under a section. A row's variable is a prefix and its key, or its own `variable`, in capitals. */
const section = <const P extends string, const R extends Rows>(
  name: P,
  rows: R,
  prefixes: ReadonlyArray<string> = [name]
): Prefixed<P, R> => {
  const prefixed = dictionary<Record<string, object>>()
  for (const key of Object.keys(rows)) {
    const row = rows[key]
    const names = row?.variable === none ? [] : prefixes.map((each) => `${each}_${row?.variable ?? key}`.toUpperCase())
    const added = { lenient: true, variableWins: true, variable: names[0], otherVariables: names.slice(1) }
    prefixed[`${name}.${key}`] = Object.assign({}, row, added)
  }
  return prefixed as Prefixed<P, R>
}

const chatPolicies = kinds.choice("open", "allowlist", "pairing", "disabled")

const ids = (
  help: string
): { readonly kind: Kind<ReadonlyArray<string>>; readonly default: []; readonly help: string } =>
  setting(kinds.commaList, { default: [] as [], help })

/** What every chat platform has. */
export const chatRows = {
  allow_from: setting(kinds.commaList, {
    default: [],
    variable: "allowed_users",
    opensAccess: true,
    addsUp: true,
    help: "The users who may talk to the bot. The variable's and config.yaml's add up, unless one is pinned."
  }),
  allow_all_users: setting(kinds.flag, {
    default: false,
    onlyFrom: "variable",
    help: "Let anybody talk to this bot. A profile sets it by the variable alone."
  }),
  unauthorized_dm_behavior: setting(kinds.choice("pair", "ignore", "decline"), {
    variable: none,
    help: "What a stranger's direct message gets. Unset means the top-level setting, or `ignore` for email."
  }),
  dm_policy: setting(chatPolicies, { help: "`disabled` ignores direct messages. The other values change nothing." }),
  group_policy: setting(chatPolicies, { help: "`disabled` ignores groups. The other values change nothing." }),
  require_mention: setting(kinds.flag, { default: true, help: "In a group, answer only when addressed." }),
  allowed_channels: ids("The only groups that the bot answers in. Empty means all."),
  allowed_chats: ids("More of the same."),
  ignored_channels: ids("Groups that the bot ignores."),
  ignored_chats: ids("More of the same."),
  free_response_channels: ids("Groups where no mention is needed."),
  free_response_chats: ids("More of the same."),
  "home_channel.chat_id": setting(kinds.name, {
    variable: "home_channel",
    help: "Where a job's result goes when the job names no chat."
  }),
  "home_channel.thread_id": setting(kinds.name, { variable: "home_channel_thread_id", help: "The thread there." })
}

const enabled = setting(kinds.flag, {
  default: true,
  variable: none,
  help: "False keeps the bot off, even with a token."
})

const token = setting(kinds.secret, { variable: "bot_token", help: "The bot's token. Setting it starts the bot." })

const mailSecurity = kinds.withAliases(kinds.choice("tls", "starttls", "plain"), {
  ssl: "tls",
  implicit: "tls",
  none: "plain"
})

const listensOn = setting(kinds.name, { default: "127.0.0.1", help: "The address to listen on." })

const anyPort = "The port to listen on. 0 means a free one."

export const platformSettings = joined(
  section("telegram", {
    ...chatRows,
    // Telegram itself keeps a group's other messages from a bot, unless its owner turns that off.
    require_mention: { ...chatRows.require_mention, default: false },
    enabled,
    token,
    base_url: setting(kinds.webAddress, {
      default: "https://api.telegram.org/bot",
      variable: none,
      help: "The Bot API's address."
    }),
    base_file_url: setting(kinds.webAddress, {
      variable: none,
      help: "Its address for files. Unset means `/file/bot` on that server."
    }),
    proxy_url: setting(kinds.name, { variable: "proxy", help: "A proxy for this bot, unless the profile's is pinned." })
  }),
  section("discord", {
    ...chatRows,
    enabled,
    token,
    base_url: setting(kinds.webAddress, {
      default: "https://discord.com/api",
      variable: none,
      help: "The API's address."
    })
  }),
  section("slack", {
    ...chatRows,
    enabled,
    token,
    app_token: setting(kinds.secret, { help: "The app-level token for Socket Mode." }),
    base_url: setting(kinds.webAddress, {
      default: "https://slack.com/api",
      variable: none,
      help: "The API's address."
    }),
    reply_in_thread: setting(kinds.flag, {
      default: true,
      variable: none,
      help: "Answer a message in a channel in its thread."
    })
  }),
  section("email", {
    ...chatRows,
    "home_channel.chat_id": { ...chatRows["home_channel.chat_id"], variable: "home_address" },
    enabled,
    address: setting(kinds.name, { help: "The bot's address, which is its login too." }),
    password: setting(kinds.secret, { help: "Its password." }),
    imap_host: setting(kinds.name, { help: "The server that mail is read from." }),
    imap_port: setting(kinds.port, { default: 993, help: "Its port." }),
    imap_security: setting(mailSecurity, { help: "Unset means `starttls` on port 143, else `tls`." }),
    imap_tls_verify: setting(kinds.flag, { default: true, help: "Check its certificate." }),
    smtp_host: setting(kinds.name, { help: "The server that mail is sent through." }),
    smtp_port: setting(kinds.port, { default: 587, help: "Its port." }),
    smtp_security: setting(mailSecurity, { help: "Unset means `tls` on port 465, else `starttls`." }),
    smtp_tls_verify: setting(kinds.flag, { default: true, help: "Check its certificate." }),
    poll_interval: setting(kinds.between(1, 86_400), { default: 15, help: "Seconds between inbox checks." }),
    authserv_id: setting(kinds.name, { help: "The receiving server's name in `Authentication-Results`." }),
    skip_attachments: setting(kinds.flag, { default: false, help: "Leave attachments out." }),
    trust_from_header: setting(kinds.flag, { default: false, inert: true, help: "Trust any `From`." }),
    require_authenticated_sender: setting(kinds.flag, {
      default: true,
      inert: true,
      help: "Count a sender only when the receiving server authenticated it. That always holds."
    })
  }),
  // Hermes Agent also has a WhatsApp bridge. Who may talk to that may talk to the Cloud API's bot too.
  section("whatsapp_cloud", chatRows, namesOf("whatsapp_cloud")),
  section("whatsapp_cloud", {
    enabled,
    phone_number_id: setting(kinds.name, { help: "The id on Meta's API Setup page." }),
    access_token: setting(kinds.secret, { help: "The token for the Graph API." }),
    app_secret: setting(kinds.secret, { help: "The secret that signs Meta's notifications." }),
    verify_token: setting(kinds.secret, { help: "The text that Meta sends when you register the webhook." }),
    base_url: setting(kinds.webAddress, { default: "https://graph.facebook.com", help: "The Graph API's address." }),
    api_version: setting(kinds.name, { default: "v23.0", help: "Its version." }),
    webhook_host: listensOn,
    webhook_port: setting(kinds.listeningPort, { default: 8090, help: anyPort }),
    webhook_path: setting(kinds.name, { default: "/whatsapp/webhook", help: "The path that Meta calls." })
  }),
  section("webhook", {
    enabled: setting(kinds.flag, { default: false, help: "Take webhooks." }),
    host: listensOn,
    port: setting(kinds.listeningPort, { default: 8644, help: anyPort }),
    secret: setting(kinds.secret, { help: "The secret of routes that have none of their own." }),
    rate_limit: setting(kinds.between(1), { default: 30, help: "Requests a minute for each route." }),
    max_body_bytes: setting(kinds.between(1), { default: 2 ** 20, help: "The largest body." })
  }),
  section("api_server", {
    enabled: setting(kinds.flag, { default: false, help: "The gateway serves the chat API too." }),
    host: listensOn,
    port: setting(kinds.listeningPort, { default: 8642, help: anyPort }),
    key: setting(kinds.secret, { help: "The key that clients send." }),
    model_name: setting(kinds.name, { help: "The model's name in the API. Unset means one made from the profile's." }),
    max_concurrent_runs: setting(kinds.limit, { default: 10, help: "Turns at once. 0 means no limit." }),
    rate_limit: setting(kinds.limit, { default: 600, help: "Requests a minute. 0 means no limit." })
  })
)

export const platformSections: ReadonlySet<string> = new Set(
  Object.keys(platformSettings).map((key) => key.slice(0, key.indexOf(".")))
)

/** The same with their aliases, as alternatives in a regular expression. */
export const anyPlatformSection: string = [...platformSections].flatMap(namesOf).join("|")
