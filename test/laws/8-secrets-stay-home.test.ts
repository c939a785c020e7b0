import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import * as Redacted from "effect/Redacted"
import { explain } from "../../src/domain/config/explain.js"
import { makeRedactor } from "../../src/domain/config/secrets/redact.js"
import { resolveFrom } from "../support/resolution.js"
import { asDotenv } from "./arbitraries.js"

const neverGranted = ["OPENAI_API_KEY", "ANTHROPIC_TOKEN", "TELEGRAM_BOT_TOKEN", "SLACK_APP_TOKEN", "CUSTOM_MODEL"]
const grantable = ["TENOR_API_KEY", "GITHUB_TOKEN", "DB_PASSWORD", "MY_SECRET"]
const names = [...neverGranted, ...grantable]
const layers = ["project", "shell", "env", "managedEnv"]

/** Each secret's value says whose it is and where it came from. */
const scenario = fc
  .record({
    placed: fc.record(Object.fromEntries(layers.map((layer) => [layer, fc.subarray(names)]))),
    passthrough: fc.subarray([...names, "COPY"]),
    forwarded: fc.subarray(names),
    backend: fc.constantFrom("local", "docker", "ssh"),
    copied: fc.constantFrom(...names)
  })
  .map(({ placed, passthrough, forwarded, backend, copied }) => {
    const variables = (layer) => Object.fromEntries(placed[layer].map((name) => [name, `value.${name}.${layer}`]))
    const terminal = {
      backend,
      ssh_host: "h.test",
      ssh_user: "u",
      env_passthrough: passthrough,
      docker_forward_env: forwarded
    }
    const config = JSON.stringify({ terminal, model: { api_key: "${CUSTOM_MODEL}" }, note: `uses \${${copied}} here` })
    const env = `${asDotenv(variables("env"))}COPY="x\${${copied}}"\n`
    const resolved = resolveFrom({
      config,
      env,
      shell: variables("shell"),
      project: asDotenv(variables("project")),
      managedEnv: asDotenv(variables("managedEnv"))
    })
    return { ...resolved, backend, copied, grants: [...passthrough, ...(backend === "docker" ? forwarded : [])] }
  })

const bindable = ["OPENAI_API_KEY", "GITHUB_TOKEN", "DB_PASSWORD", "PLAIN_NAME"]

/** Every way in is tried at once: grants, a skill, a copy, Docker's own variables and a credential file. */
const boundScenario = fc
  .record({
    bound: fc.subarray(bindable, { minLength: 1 }),
    layer: fc.constantFrom("shell", "env", "managedEnv"),
    backend: fc.constantFrom("local", "ssh", "docker", "bubblewrap", "singularity", "kubernetes", "modal"),
    mode: fc.constantFrom(undefined, "off", "allowlist", "open")
  })
  .map(({ bound, layer, backend, mode }) => {
    const values = Object.fromEntries(bindable.map((name) => [name, `value.${name}`]))
    const copies = Object.fromEntries(bindable.map((name) => [`COPY_${name}`, `x${values[name]}`]))
    const all = { ...values, ...copies }
    const terminal = {
      backend,
      ssh_host: "h.test",
      ssh_user: "u",
      env_passthrough: Object.keys(all),
      docker_env: Object.fromEntries(bindable.map((name) => [`SET_${name}`, `\${${name}}`])),
      docker_extra_args: bindable.flatMap((name) => ["-e", `FLAG_${name}=\${${name}}`])
    }
    const credentials = Object.fromEntries(bound.map((name) => [name, ["a.test"]]))
    const network = { credentials, mode: backend === "local" || backend === "ssh" ? undefined : mode }
    const files = { config: JSON.stringify({ terminal, network }), [layer]: layer === "shell" ? all : asDotenv(all) }
    const isProxied = /docker|bubblewrap|singularity|kubernetes/.test(backend) && mode !== "off" && mode !== "open"
    return { ...resolveFrom(files), bound, isProxied, names: Object.keys(all) }
  })

describe("law 8: secrets stay home", () => {
  it.prop(
    "a child gets a secret by a grant or from the user's own shell, and never a provider key",
    [scenario],
    ([{ child, variable, backend, grants, copied }]) => {
      for (const name of names) {
        const usersOwn =
          backend === "local" && ["DB_PASSWORD", "MY_SECRET"].includes(name) && variable(name)?.endsWith(".shell")
        const entitled = grantable.includes(name) && (grants.includes(name) || usersOwn)
        expect(child[name], name).toBe(entitled ? variable(name) : undefined)
      }
      if (!grants.includes("COPY") || neverGranted.includes(copied)) expect(child.COPY ?? "").not.toContain("value.")
    }
  )

  it.prop("no secret shows in anything that we print", [scenario], ([{ resolution, policy, warnings }]) => {
    const printed = [...names, "COPY", "terminal", "model", "note"].map((key) => explain(resolution, key))
    expect(
      JSON.stringify([printed, warnings, policy, [...policy.environment], [...resolution.variables]])
    ).not.toContain("value.")
  })

  it.prop(
    "a secret that is bound to hosts enters no sandbox, and is a placeholder only where there is a proxy",
    [boundScenario],
    ([{ policy, child, bound, isProxied, names }]) => {
      const offers = names.map(policy.forSkills.variable).map(({ value }) => value && Redacted.value(value))
      const given = JSON.stringify([child, offers, policy.sandbox, policy.warnings])
      for (const name of bound) {
        expect(given).not.toContain(`value.${name}`)
        expect(policy.credentialFiles.holdsProviderKey(`token: value.${name}`)).toBe(true)
        expect(child[name]?.length).toBe(isProxied ? `value.${name}`.length : undefined)
      }
      if (!bound.includes("GITHUB_TOKEN")) expect(child.GITHUB_TOKEN).toBe("value.GITHUB_TOKEN")
    }
  )

  const word = fc.stringOf(fc.constantFrom("0", "1"), { minLength: 6, maxLength: 9 })

  it.prop(
    "redaction leaves no known value, however they overlap",
    [fc.array(word), fc.stringOf(fc.constantFrom("0", "1", " "), { size: "medium" })],
    ([secrets, text]) => {
      const redacted = makeRedactor(secrets)(`${secrets.join("")}${text}`)
      expect(secrets.filter((secret) => redacted.includes(secret))).toEqual([])
      if (!secrets.some((secret) => text.includes(secret))) expect(makeRedactor(secrets)(text)).toBe(text)
    }
  )
})
