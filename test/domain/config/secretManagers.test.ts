import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import * as Redacted from "effect/Redacted"
import { explain } from "../../../src/domain/config/explain.js"
import { enabledManagers } from "../../../src/domain/config/secrets/managers/kinds.js"
import { managerStatuses } from "../../../src/domain/config/secrets/managers/status.js"
import { resolveFrom } from "../../support/resolution.js"

/** `stored` has each manager's names and values. */
const withManagers = (stored, { secrets = {}, settings = {}, profile = "default", ...files } = {}) => {
  const enabled = Object.keys(stored).map((name) => [name, { enabled: true, ...secrets[name] }])
  const config = JSON.stringify({ ...settings, secrets: { ...secrets, ...Object.fromEntries(enabled) } })
  const own = resolveFrom({ ...files, config })
  const answers = enabledManagers(own.settings).map((source) => ({
    source,
    values: new Map(Object.entries(stored[source.slice(8)]).map(([name, value]) => [name, Redacted.make(value)])),
    failures: []
  }))
  return resolveFrom({ ...files, config, fetched: { answers, settings: own.settings, profile } })
}

describe("a secret manager's value", () => {
  it.prop(
    "loses to a pin, beats a project, and beats the user's own only where it overrides",
    [fc.subarray(["project", "shell", "env", "managedEnv"]), fc.boolean(), fc.boolean()],
    ([layers, overrides, isPreserved]) => {
      const files = layers.map((layer) => [layer, layer === "shell" ? { A_TOKEN: layer } : `A_TOKEN=${layer}\n`])
      const secrets = { command: { override_existing: overrides }, preserve_existing: isPreserved ? ["A_TOKEN"] : [] }
      const { variable } = withManagers({ command: { A_TOKEN: "vault" } }, { secrets, ...Object.fromEntries(files) })
      const order = ["managedEnv", ...(overrides && !isPreserved ? [] : ["env", "shell"])]
      expect(variable("A_TOKEN")).toBe(order.find((layer) => layers.includes(layer)) ?? "vault")
    }
  )

  it("fills a blank line of .env", () => {
    expect(withManagers({ command: { A_TOKEN: "vault" } }, { env: "A_TOKEN=\n" }).variable("A_TOKEN")).toBe("vault")
  })

  it("comes from a mapped manager first, and then in the order of secrets.sources", () => {
    const stored = { command: { A: "c", B: "c" }, bitwarden: { A: "b", B: "b" }, onepassword: { A: "o" } }
    const valuesFor = (sources) => ["A", "B"].map(withManagers(stored, { secrets: { sources } }).variable)
    expect(valuesFor([])).toEqual(["o", "b"])
    expect(valuesFor(["command", "unknown", "onepassword"])).toEqual(["o", "c"])
    expect(managerStatuses(withManagers(stored).resolution)[2]).toMatchObject({
      name: "command",
      supplies: [],
      skipped: [
        { name: "A", reason: "secrets.onepassword supplies it" },
        { name: "B", reason: "secrets.bitwarden supplies it" }
      ]
    })
  })

  it("is a secret under any name: redacted, masked, and given only by a grant", () => {
    const stored = { bitwarden: { REGION: "value.region", GRANTED: "value.granted" } }
    const { resolution, child } = withManagers(stored, { settings: { terminal: { env_passthrough: ["GRANTED"] } } })
    expect([child.REGION, child.GRANTED]).toEqual([undefined, "value.granted"])
    expect(resolution.redact("in value.region")).toBe("in [REDACTED]")
    expect(explain(resolution, "REGION")).toMatchObject({ value: "[REDACTED]", source: "secrets.bitwarden" })
  })

  it("sets no policy and steers no program, but may be a bot's token or fill a reference", () => {
    const barred = { TERMINAL_ENV: "ssh", HERMES_YOLO_MODE: "1", PATH: "/x", LD_PRELOAD: "x", HTTPS_PROXY: "x" }
    const more = { TELEGRAM_ALLOWED_USERS: "1", BWS_ACCESS_TOKEN: "other", "a b": "x" }
    const { settings, variable, warnings } = withManagers(
      { bitwarden: { ...barred, ...more, TELEGRAM_BOT_TOKEN: "1:token", MODAL_TOKEN_ID: "id", MINE: "key-123" } },
      { settings: { model: { api_key: "${MINE}" } } }
    )
    expect(Object.keys({ ...barred, ...more }).filter(variable)).toEqual([])
    expect(settings).toMatchObject({
      "terminal.backend": "local",
      "telegram.token": "1:token",
      "model.api_key": "key-123"
    })
    expect([variable("MODAL_TOKEN_ID"), warnings]).toEqual(["id", []])
  })

  it("stands in for its name without the profile's suffix, unless that name is stored too", () => {
    const command = { A_TOKEN_MY_BOT: "own", B_KEY_MY_BOT: "own", B_KEY: "shared", REGION_MY_BOT: "own" }
    const names = ["A_TOKEN", "B_KEY", "REGION"]
    expect(names.map(withManagers({ command }, { profile: "my-bot" }).variable)).toEqual(["own", "shared", undefined])
    const off = withManagers({ command }, { profile: "my-bot", secrets: { profile_alias: false } })
    expect(off.variable("A_TOKEN")).toBeUndefined()
  })
})

describe("a secret manager's settings", () => {
  it("keep its token from commands, even with a grant, but only while it is enabled", () => {
    const files = { env: "BWS_ACCESS_TOKEN=0.abc\n", settings: { terminal: { env_passthrough: ["BWS_ACCESS_TOKEN"] } } }
    expect(withManagers({ bitwarden: {} }, files).child.BWS_ACCESS_TOKEN).toBeUndefined()
    expect(withManagers({}, files).child.BWS_ACCESS_TOKEN).toBe("0.abc")
  })

  it("show a reference, and mask anything else in its place", () => {
    const env = { A_TOKEN: "op://vault/item/field", B_TOKEN: "pasted-by-mistake" }
    const { resolution } = withManagers({}, { secrets: { onepassword: { env } } })
    expect(explain(resolution, "secrets.onepassword.env").value).toEqual({ ...env, B_TOKEN: "[REDACTED]" })
  })
})
