import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Option from "effect/Option"
import { explain } from "../../src/domain/config/explain.js"
import { authorize } from "../../src/domain/gateway/authorize.js"
import { addressOf, listenModeIn } from "../../src/domain/gateway/bots.js"
import { telegramSpec } from "../../src/domain/gateway/telegram/TelegramSpec.js"
import { webhookSpec } from "../../src/domain/gateway/webhook/WebhookSpec.js"
import { apiSettings } from "../../src/domain/serve/apiSettings.js"
import { runCommand } from "../../src/index.js"
import { explainSetting } from "../../src/programs/config/readSettings.js"
import { diagnose } from "../../src/programs/doctor/diagnose.js"
import { describeTerminal } from "../../src/programs/terminal/describeTerminal.js"
import { recordingBackends } from "../support/backends.js"
import { resolveFrom } from "../support/resolution.js"
import { sized } from "../support/size.js"
import { makeWorld } from "../support/world.js"
import { asDotenv, asOverrides, assignment, asVariables, asYaml } from "./arbitraries.js"

it("law 1: config get, doctor, the prompt and the sandbox agree, whatever the layers say", () =>
  fc.assert(
    fc.asyncProperty(
      assignment,
      assignment,
      assignment,
      assignment,
      assignment,
      async (shell, env, overlay, config, managed) => {
        const world = makeWorld(
          {
            "hermes/.env": asDotenv(asVariables(env)),
            "hermes/config.yaml": asYaml(config),
            "managed/config.yaml": asYaml(managed)
          },
          { TERMINAL_SSH_HOST: "base.test", TERMINAL_SSH_USER: "base", TERMINAL_CWD: "/", ...asVariables(shell) }
        )
        const { run, runtime } = world.library({
          backends: recordingBackends().backends,
          overlay: asOverrides(overlay)
        })
        const shown = await run(Effect.map(explainSetting("terminal"), ({ value }) => value))
        const ran = await run(runCommand('printf "%s\\n" "$SANDBOX" "$PWD" "$A"'))
        const [sandbox, cwd, variable] = ran.stdout.split("\n")
        const doctor = await run(diagnose)

        expect([ran.backend, doctor.backend, cwd, doctor.probe.cwd]).toEqual([
          shown.backend,
          shown.backend,
          shown.cwd,
          shown.cwd
        ])
        expect(Option.getOrThrow(await run(describeTerminal))).toContain(`the ${shown.backend} backend`)
        const expected = {
          local: {},
          docker: {
            image: shown.docker_image,
            network: false,
            ...(shown.docker_network && { proxied: true }),
            volumes: shown.docker_volumes.map((volume) => ({ source: volume.slice(0, 2) }))
          },
          ssh: { host: shown.ssh_host, user: shown.ssh_user }
        }
        expect(JSON.parse(sandbox)).toMatchObject({ backend: shown.backend, ...expected[shown.backend] })
        expect(variable).toBe(shown.backend === "docker" ? (shown.docker_env?.A ?? "") : "")
        await runtime.dispose()
      }
    ),
    { numRuns: sized(15, 40) }
  ))

/** Each key, with its variable and some values. */
const ofTheGateway = {
  "telegram.token": ["TELEGRAM_BOT_TOKEN", "1:one", "2:two"],
  "telegram.require_mention": ["TELEGRAM_REQUIRE_MENTION", true, false],
  "telegram.allow_from": ["TELEGRAM_ALLOWED_USERS", "7", "8", "7,9"],
  "telegram.home_channel.chat_id": ["TELEGRAM_HOME_CHANNEL", "-100", "-200"],
  "webhook.enabled": ["WEBHOOK_ENABLED", true, false],
  "webhook.port": ["WEBHOOK_PORT", 1001, 1002],
  "api_server.port": ["API_SERVER_PORT", 2001, 2002]
}

const someOf = (keyFor) =>
  fc
    .array(
      fc
        .constantFrom(...Object.entries(ofTheGateway))
        .chain(([key, [variable, ...values]]) => fc.tuple(keyFor(key, variable), fc.constantFrom(...values)))
    )
    .map(Object.fromEntries)

const inVariables = someOf((_, variable) => fc.constant(variable)).map((each) => asDotenv(each))

const inSections = someOf((key) =>
  fc.constantFrom(key, `platforms.${key}`, `gateway.platforms.${key}`, `platforms.${key.replace(".", ".extra.")}`)
).map(asYaml)

it.prop(
  "law 1: config get and the gateway agree, wherever a platform's setting is written",
  [inVariables, inSections, inVariables, inSections, fc.boolean()],
  ([env, config, managedEnv, managedConfig, launch]) => {
    const { resolution } = resolveFrom({ env, config, managedEnv, managedConfig, launch })
    const shown = (key) => explain(resolution, key).value ?? undefined
    const applicant = { resolution, platform: "telegram", paired: [] }
    expect({
      hasBot: telegramSpec(resolution).right !== undefined,
      needsMention: listenModeIn(resolution, { platform: "telegram", chat: "1", isDirect: false }) === "when named",
      users: ["7", "8", "9"].filter((user) => authorize(applicant, user)),
      home: addressOf(resolution, { platform: "telegram" })?.chat,
      webhookPort: webhookSpec(resolution).right?.port,
      apiPort: apiSettings(resolution).port
    }).toEqual({
      hasBot: shown("telegram.token") !== undefined,
      needsMention: shown("platforms.telegram.require_mention"),
      users: shown("telegram.allow_from").toSorted(),
      home: shown("telegram.home_channel.chat_id"),
      webhookPort: shown("webhook.enabled") ? shown("webhook.port") : undefined,
      apiPort: shown("api_server.port")
    })
    for (const [key, [variable]] of Object.entries(ofTheGateway))
      if (key !== "telegram.allow_from") expect(String(shown(variable)), variable).toBe(String(shown(key)))
  }
)
