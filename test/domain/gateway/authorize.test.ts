import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import { entriesIn } from "../../../src/domain/config/kinds.js"
import { accessWarning, authorize, describeAccessRule, strangerPolicy } from "../../../src/domain/gateway/authorize.js"
import { addressOf, chatKey, isSwitchedOff, listenModeIn } from "../../../src/domain/gateway/bots.js"
import { invalidSetting } from "../../../src/domain/gateway/platformSettings.js"
import { multiplexes, routeFor, routesOf } from "../../../src/domain/gateway/routes.js"
import { resolveFrom } from "../../support/resolution.js"

const resolutionOf = ({ managed = {}, isLaunchProfile = true, ...texts }) =>
  resolveFrom({ ...texts, managedConfig: managed.config, managedEnv: managed.env, launch: isLaunchProfile }).resolution

const applicant = ({ platform = "telegram", paired = [], ...texts }) => ({
  resolution: resolutionOf(texts),
  platform,
  paired
})

const wayIn = (texts, user = "7") => authorize(applicant(texts), user)?.by

describe("authorization", () => {
  const ways = [
    ["TELEGRAM_ALLOW_ALL_USERS", "TELEGRAM_ALLOW_ALL_USERS=true", "TELEGRAM_ALLOW_ALL_USERS=false"],
    ["pairing", "", ""],
    ["TELEGRAM_ALLOWED_USERS", "TELEGRAM_ALLOWED_USERS=1, 7", "TELEGRAM_ALLOWED_USERS=77,17,70"],
    ["GATEWAY_ALLOWED_USERS", "GATEWAY_ALLOWED_USERS=7", "GATEWAY_ALLOWED_USERS=,"],
    ["GATEWAY_ALLOW_ALL_USERS", "GATEWAY_ALLOW_ALL_USERS=1", "GATEWAY_ALLOW_ALL_USERS=maybe"]
  ]

  it.prop(
    "takes the first way that is open, and refuses when none is, whatever other platforms allow",
    [fc.array(fc.boolean(), { minLength: 5, maxLength: 5 }), fc.boolean()],
    ([isOpen, isLaunchProfile]) => {
      const lines = ways.map(([, open, shut], at) => (isOpen[at] ? open : shut))
      const env = [...lines, "DISCORD_ALLOW_ALL_USERS=true", "SLACK_ALLOWED_USERS=7"].join("\n")
      expect(wayIn({ env, paired: isOpen[1] ? ["8", "7"] : ["8"], isLaunchProfile })).toBe(
        ways[isOpen.indexOf(true)]?.[0]
      )
    }
  )

  const open = "gateway:\n  allow_all_users: true\n"
  const pinnedShut = { config: "gateway:\n  allow_all_users: false\n" }

  it.each([
    ["config.yaml", { config: open }, "gateway.allow_all_users"],
    ["its top level", { config: "allow_all_users: yes" }, "allow_all_users"],
    ["a variable against it", { config: open, env: "GATEWAY_ALLOW_ALL_USERS=false" }, undefined],
    ["the shell against it", { config: open, shell: { GATEWAY_ALLOW_ALL_USERS: "0" } }, undefined],
    [
      "a variable for it",
      { config: "allow_all_users: false", env: "GATEWAY_ALLOW_ALL_USERS=true" },
      "GATEWAY_ALLOW_ALL_USERS"
    ],
    ["a secondary profile's config.yaml", { config: open, isLaunchProfile: false }, undefined],
    [
      "the shell, for a secondary profile",
      { shell: { GATEWAY_ALLOW_ALL_USERS: "1", TELEGRAM_ALLOWED_USERS: "7" }, isLaunchProfile: false },
      undefined
    ],
    ["a project's .env", { project: "TELEGRAM_ALLOWED_USERS=7\nGATEWAY_ALLOW_ALL_USERS=true" }, undefined],
    ["a star", { env: "TELEGRAM_ALLOWED_USERS=*" }, "TELEGRAM_ALLOWED_USERS"],
    ["a list as JSON", { env: `TELEGRAM_ALLOWED_USERS='["1", "7"]'` }, "TELEGRAM_ALLOWED_USERS"],
    [
      "allow_from",
      { config: "platforms:\n  telegram:\n    extra:\n      allow_from: [7]" },
      "platforms.telegram.extra.allow_from"
    ],
    ["a secondary profile's allow_from", { config: "telegram:\n  allow_from: [7]", isLaunchProfile: false }, undefined],
    ["allow_from in a broken file", { config: "telegram:\n  allow_from: [7]\nterminal: [" }, undefined],
    [
      "a switch beside a broken managed file",
      { env: "TELEGRAM_ALLOW_ALL_USERS=1", managed: { config: "a: [" } },
      undefined
    ],
    ["a switch in config.yaml", { config: "telegram: {allow_all_users: true}" }, undefined],
    [
      "a variable beside a pinned list",
      { env: "TELEGRAM_ALLOWED_USERS=7", managed: { config: "telegram: {allow_from: [8]}" } },
      undefined
    ],
    [
      "config.yaml beside a variable",
      { env: "TELEGRAM_ALLOWED_USERS=8", config: "telegram: {allow_from: [7]}" },
      "telegram.allow_from"
    ],
    [
      "a pinned allow_from",
      {
        managed: { config: "platforms:\n  telegram:\n    allow_from: [7]" },
        config: "telegram:\n  allow_from: [8]",
        isLaunchProfile: false
      },
      "platforms.telegram.allow_from"
    ],
    [
      "a pinned empty list",
      { managed: { env: "TELEGRAM_ALLOWED_USERS=" }, env: "TELEGRAM_ALLOWED_USERS=7" },
      undefined
    ],
    [
      "anything against a pin",
      { managed: pinnedShut, env: "GATEWAY_ALLOW_ALL_USERS=1\nTELEGRAM_ALLOW_ALL_USERS=1\nGATEWAY_ALLOWED_USERS=*" },
      undefined
    ],
    [
      "a named user under that pin",
      { managed: pinnedShut, env: "TELEGRAM_ALLOWED_USERS=*,7" },
      "TELEGRAM_ALLOWED_USERS"
    ],
    [
      "the administrator's own exception",
      { managed: { ...pinnedShut, env: "TELEGRAM_ALLOW_ALL_USERS=1" } },
      "TELEGRAM_ALLOW_ALL_USERS"
    ]
  ])("by %s", (_, texts, by) => expect(wayIn(texts)).toBe(by))

  it.each([
    ["email", "EMAIL_ALLOWED_USERS=Ann@Example.org", "ann@example.org", "ann@example.org.evil.test"],
    ["email", "EMAIL_ALLOWED_USERS=kim@example.org", "KIM@example.org", "\u212aim@example.org"],
    ["discord", "DISCORD_ALLOWED_USERS=<@!12>,user:34", "34", "1234"],
    ["discord", "DISCORD_ALLOWED_USERS=<@12>", "12", "x<@12>"],
    ["discord", "DISCORD_ALLOWED_USERS=12,x3", " 12 ", "x<@3>"],
    ["discord", "DISCORD_ALLOWED_USERS=12", "<@12>", "<@1>2"],
    ["whatsapp_cloud", "WHATSAPP_ALLOWED_USERS=1555@c.us", "1555:12@s.whatsapp.net", "1555:12"],
    ["slack", "SLACK_ALLOWED_USERS=U01ABC", "U01ABC", "u01abc"],
    ["telegram", "TELEGRAM_ALLOWED_USERS=7,+8", "7", "8"],
    ["whatsapp_cloud", "WHATSAPP_ALLOWED_USERS=+1 (555) 123-4567", "15551234567", "15551234567@lid"],
    ["whatsapp_cloud", "WHATSAPP_CLOUD_ALLOWED_USERS=1555:3@s.whatsapp.net", "1555", "x1555"]
  ])("on %s reads %s as people write ids, and no more widely", (platform, env, known, other) => {
    expect([known, other].map((user) => wayIn({ platform, env }, user) !== undefined)).toEqual([true, false])
  })

  it("never takes a sender without an id", () => {
    expect([
      wayIn({ env: "GATEWAY_ALLOW_ALL_USERS=true" }, " "),
      wayIn({ platform: "whatsapp_cloud", paired: ["-"] }, "()")
    ]).toEqual([undefined, undefined])
  })

  it("takes a star that a pin forbids for nobody's id", () => {
    expect(wayIn({ managed: pinnedShut, env: "TELEGRAM_ALLOWED_USERS=*" }, "*")).toBeUndefined()
  })

  it("names pairing without a file", () => {
    expect(describeAccessRule(authorize(applicant({ paired: ["7"] }), "7"))).toBe("pairing")
  })

  it("warns of open and of shut access, and of nothing between", () => {
    expect(accessWarning(applicant({ env: "TELEGRAM_ALLOWED_USERS=1\nGATEWAY_ALLOWED_USERS=*" }))).toMatch(
      /^Access is open.* by GATEWAY_ALLOWED_USERS in \/profile\/\.env\.$/
    )
    expect(accessWarning(applicant({ env: "TELEGRAM_ALLOWED_USERS=," }))).toMatch(
      /^No user allowlists.*TELEGRAM_ALLOWED_USERS/
    )
    expect(accessWarning(applicant({ paired: ["1"] }))).toBeUndefined()
  })
})

it.each([
  ["telegram", {}, "pair"],
  ["telegram", { config: "telegram: {unauthorized_dm_behavior: ' decline '}" }, "decline"],
  ["slack", { config: "unauthorized_dm_behavior: ignore\ngateway: {unauthorized_dm_behavior: pair}" }, "ignore"],
  ["email", { config: "unauthorized_dm_behavior: pair" }, "ignore"],
  ["email", { config: "platforms:\n  email:\n    unauthorized_dm_behavior: Pair" }, "pair"],
  ["slack", { config: "gateway:\n  unauthorized_dm_behavior: decline" }, "decline"],
  [
    "whatsapp_cloud",
    { config: "unauthorized_dm_behavior: pair\nwhatsapp:\n  unauthorized_dm_behavior: ignore" },
    "ignore"
  ],
  ["telegram", { config: "unauthorized_dm_behavior: ignroe" }, "ignore"],
  [
    "telegram",
    { config: "telegram:\n  unauthorized_dm_behavior: pair", managed: { config: "unauthorized_dm_behavior: ignore" } },
    "ignore"
  ],
  [
    "telegram",
    { managed: { config: "unauthorized_dm_behavior: ignore\ntelegram:\n  unauthorized_dm_behavior: pair" } },
    "pair"
  ]
])("a stranger on %s, with %j, gets %s", (platform, texts, policy) => {
  expect(strangerPolicy(resolutionOf(texts), platform)).toBe(policy)
})

describe("routes", () => {
  const config = `gateway:
  multiplex_profiles: true
  profile_routes:
    - { platform: discord, guild_id: 1, profile: Guild }
    - { platform: discord, guild_id: 1, chat_id: 2, profile: channel }
    - { platform: discord, thread_id: 3, profile: thread }
    - { platform: discord, user_id: 4, profile: user }
    - { platform: discord, chat_id: 5, profile: never, enabled: false }
    - { platform: discord, chat_id: 6 }
    - { platform: discord, user_id: "", profile: nobody }
    - { platform: whatsapp, chat_id: "+1 555", profile: phone }
    - text
`
  it.each([
    [{ guild: "1", chat: "9" }, "guild"],
    [{ guild: "1", chat: "2" }, "channel"],
    [{ guild: "1", chat: "9", parentChat: "2" }, "channel"],
    [{ guild: "1", chat: "3", parentChat: "2" }, "thread"],
    [{ guild: "1", chat: "2", thread: "3" }, "thread"],
    [{ guild: "1", chat: "2", thread: "3", user: "4" }, "user"],
    [{ guild: "8", chat: "2" }, undefined],
    [{ chat: "3" }, undefined],
    [{ chat: "5" }, undefined],
    [{ chat: "6" }, ""],
    [{ platform: "slack", guild: "1", chat: "2" }, undefined],
    [{ platform: "whatsapp_cloud", chat: "1555" }, "phone"]
  ])("send %j to %s", (place, profile) => {
    expect(routeFor(routesOf(resolutionOf({ config })), { platform: "discord", user: "9", ...place })?.profile).toBe(
      profile
    )
  })

  it("may stand at the top level, where an empty part narrows nothing", () => {
    const routes = (list) => routesOf(resolutionOf({ config: `multiplex_profiles: true\n${list}` }))
    expect(routes("")).toEqual([])
    expect(
      routes("profile_routes: [text, {platform: ' Slack ', user_id: null, chat_id: ' ', profile: ' a '}]")
    ).toEqual([{ platform: "slack", profile: "a" }])
  })

  it("count only while multiplexing", () => {
    expect(routesOf(resolutionOf({ config: config.replace("true", "false") }))).toEqual([])
  })

  it.each([
    [{}, []],
    [{ config: "multiplex_profiles: true" }, ["a", "b"]],
    [{ shell: { GATEWAY_MULTIPLEX_PROFILES: "1" }, isLaunchProfile: false }, ["a", "b"]],
    [{ config: "multiplex_profiles: true\nmultiplex_profile_allowlist: [B]" }, ["b"]],
    [{ config: "gateway:\n  multiplex_profiles: true\n  multiplex_profile_allowlist: []" }, []],
    [{ config: "gateway:\n  multiplex_profiles: true\n  multiplex_profile_allowlist: { a: 1 }" }, []]
  ])("with %j, the default's gateway also serves %j", (texts, others) => {
    expect(["default", "a", "b"].filter((name) => multiplexes(resolutionOf(texts), name))).toEqual([
      "default",
      ...others
    ])
  })
})

describe("a bot", () => {
  const room = { platform: "discord", chat: "1", user: "7", isDirect: false }

  it.each([
    [{}, {}, "when named"],
    [{}, { platform: "telegram" }, "always"],
    [{}, { isDirect: true }, "always"],
    [{ env: "DISCORD_REQUIRE_MENTION=false" }, {}, "always"],
    [{ env: "DISCORD_FREE_RESPONSE_CHANNELS=2" }, { parentChat: "2" }, "always"],
    [{ env: "DISCORD_ALLOWED_CHANNELS=2" }, {}, "never"],
    [{ env: "DISCORD_ALLOWED_CHANNELS=2" }, { isDirect: true }, "always"],
    [{ env: "DISCORD_ALLOWED_CHANNELS=1" }, {}, "when named"],
    [{ env: "TELEGRAM_ALLOWED_CHATS=2" }, { platform: "telegram" }, "never"],
    [{ env: "WHATSAPP_IGNORED_CHATS=1" }, { platform: "whatsapp_cloud" }, "never"],
    [{ config: "telegram: {require_mention: true}" }, { platform: "telegram" }, "when named"],
    [{ env: "DISCORD_ALLOWED_CHANNELS=*" }, {}, "when named"],
    [{ env: "DISCORD_ALLOWED_CHANNELS=1", managed: { config: "discord:\n  allowed_channels: [2]" } }, {}, "never"],
    [{ config: "discord:\n  allowed_channels: [1]\n  ignored_channels: 1" }, {}, "never"],
    [{ config: "discord:\n  dm_policy: disabled" }, { isDirect: true }, "never"],
    [{ config: "discord:\n  group_policy: Disabled" }, {}, "never"]
  ])("with %j listens in %j %s", (texts, place, attention) => {
    expect(listenModeIn(resolutionOf(texts), { ...room, ...place })).toBe(attention)
  })

  it("shares a conversation in a thread, and not in a group", () => {
    const isShared = (place, config) =>
      new Set(["7", "8"].map((user) => chatKey(resolutionOf({ config }), "default", { ...room, ...place, user })))
        .size === 1
    expect([
      isShared({}),
      isShared({ thread: "5" }),
      isShared({ parentChat: "5" }),
      isShared({ thread: "5", isDirect: true })
    ]).toEqual([false, true, true, false])
    expect([
      isShared({}, "group_sessions_per_user: false"),
      isShared({ thread: "5" }, "thread_sessions_per_user: true")
    ]).toEqual([true, false])
  })

  it("has a home channel and a switch", () => {
    const resolution = resolutionOf({
      env: "TELEGRAM_HOME_CHANNEL=-5\nEMAIL_HOME_ADDRESS=a@example.org",
      config:
        "platforms:\n  slack:\n    enabled: false\n    home_channel: { chat_id: C1, thread_id: '1.10' }\nwhatsapp:\n  enabled: false"
    })
    expect(["telegram", "email", "slack", "discord"].map((platform) => addressOf(resolution, { platform }))).toEqual([
      { chat: "-5" },
      { chat: "a@example.org" },
      { chat: "C1", thread: "1.10" },
      undefined
    ])
    expect(["slack", "whatsapp_cloud"].map((platform) => isSwitchedOff(resolution, platform))).toEqual([true, false])
  })

  it("writes to the chat that a target names, else to the home channel's thread", () => {
    const resolution = resolutionOf({ env: "SLACK_HOME_CHANNEL=C1\nSLACK_HOME_CHANNEL_THREAD_ID=2" })
    expect([{ chat: "C2" }, {}].map((target) => addressOf(resolution, { platform: "slack", ...target }))).toEqual([
      { chat: "C2" },
      { chat: "C1", thread: "2" }
    ])
  })

  it("is switched off in any of its sections", () => {
    expect(isSwitchedOff(resolutionOf({ config: "gateway: {platforms: {slack: {enabled: false}}}" }), "slack")).toBe(
      true
    )
  })
})

describe("a platform's setting", () => {
  const config = "gateway: {platforms: {slack: {token: 12}}}"

  it.each([
    [{ config }, "12"],
    [{ config, shell: { SLACK_BOT_TOKEN: " variable " } }, "variable"],
    [{ config, shell: { SLACK_BOT_TOKEN: " " } }, "12"],
    [{ config, project: "SLACK_BOT_TOKEN=project" }, "12"],
    [{ config, managed: { env: "SLACK_BOT_TOKEN=" } }, undefined]
  ])("under %j is %j", (texts, value) => {
    expect(resolutionOf(texts).settings["slack.token"]).toBe(value)
  })

  it.each([
    [" 1 ", true],
    ["0", false],
    ["on", true],
    ["maybe", true]
  ])("reads the switch %j as %s", (SLACK_REQUIRE_MENTION, value) => {
    const resolution = resolutionOf({ shell: { SLACK_REQUIRE_MENTION } })
    expect([resolution.settings["slack.require_mention"], invalidSetting(resolution, "slack")]).toEqual([
      value,
      SLACK_REQUIRE_MENTION === "maybe"
        ? "SLACK_REQUIRE_MENTION: slack.require_mention must be true or false."
        : undefined
    ])
  })

  it("loses the quotes around an entry, and nothing within it", () => {
    expect(entriesIn(`["o'neil@example.org", '1 2']`)).toEqual(["o'neil@example.org", "1 2"])
  })
})
