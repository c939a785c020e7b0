import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { resolveAuxiliaryModel, resolveModel } from "../../../src/domain/agent/resolveModel.js"
import { serves, vendorAt, vendors } from "../../../src/domain/agent/vendors.js"
import { explain } from "../../../src/domain/config/explain.js"
import { resolveFrom } from "../../support/resolution.js"

/** One line for a spec: model, address, key, and the protocol if it is Anthropic's. */
const describeChoice = Either.match({
  onLeft: (problem) => `problem: ${problem.message}`,
  onRight: (spec) =>
    spec &&
    `${spec.model} ${spec.baseUrl} ${spec.apiKey ? Redacted.value(spec.apiKey) : "-"}${spec.protocol === "anthropic-messages" ? " messages" : ""}`
})
const main = (config, env, rest) => describeChoice(resolveModel(resolveFrom({ config, env, ...rest }).resolution))
const reviewer = (config, env, rest) =>
  describeChoice(resolveAuxiliaryModel(resolveFrom({ config, env, ...rest }).resolution, "approval"))

const keys = "OPENAI_API_KEY=oa\nOPENROUTER_API_KEY=or\nANTHROPIC_API_KEY=an\nMINE=mine\n"
const openrouter = "https://openrouter.ai/api/v1"
const lan = "http://box:8000/v1"
const model = (fields) => `model: {default: m, ${fields}}\n`

describe("the main model", () => {
  it.each([
    ["", keys, undefined],
    ["model: ''", keys, undefined],
    ["model: {provider: nous}", "", undefined],
    [model("provider: lmstudio, base_url: 'http://box:8000'"), "", `m ${lan} -`],
    [model("provider: lmstudio"), "LM_BASE_URL=http://box:8000/api/v1/", `m ${lan} -`],
    [model("provider: ollama, base_url: 'http://box:8000/'"), "", `m ${lan} -`],
    [model("provider: custom, base_url: 'http://box:8000'"), "", "m http://box:8000 -"],
    [model("provider: openai, base_url: 'https://api.openai.com'"), keys, "m https://api.openai.com/v1 oa"],
    [model(`provider: acme-cloud, base_url: '${lan}', key_env: MINE`), keys, `m ${lan} mine`],
    [model(`provider: opnai, base_url: '${lan}', api_mode: anthropic_messages`), keys, "m http://box:8000 - messages"],
    ["model: a/b", keys, `a/b ${openrouter} or`],
    ["model: {model: old}", keys, `old ${openrouter} or`],
    ["model: openai/gpt-5", "OPENAI_API_KEY=oa", "gpt-5 https://api.openai.com/v1 oa"],
    ["model: m", "OPENAI_API_KEY=sk-or-1", `m ${openrouter} sk-or-1`],
    ["model: m", `OPENAI_BASE_URL=${lan}`, `m ${lan} -`],
    ["model: m", "OPENROUTER_API_KEY=\nDEEPSEEK_API_KEY=ds", "m https://api.deepseek.com/v1 ds"],
    [
      "model: anthropic/claude-opus-4.6",
      "ANTHROPIC_API_KEY=an",
      "claude-opus-4-6 https://api.anthropic.com an messages"
    ],
    [model(`provider: auto, base_url: "${openrouter}"`), keys, `m ${openrouter} or`],
    [model("provider: OpenAI, base_url: '', api_key: ''"), keys, "m https://api.openai.com/v1 oa"],
    [model(`provider: anthropic, base_url: "${lan}"`), keys, "m http://box:8000 an messages"],
    [model(`provider: anthropic, base_url: "${lan}", api_mode: chat_completions`), keys, `m ${lan} an`],
    [model("provider: glm"), "ZAI_API_KEY=z", "m https://api.z.ai/api/paas/v4 z"],
    [model("provider: minimax"), "MINIMAX_API_KEY=x", "m https://api.minimax.io/anthropic x messages"],
    [
      model('provider: gemini, base_url: "https://generativelanguage.googleapis.com/v1beta"'),
      "GEMINI_API_KEY=g",
      "m https://generativelanguage.googleapis.com/v1beta/openai g"
    ],
    [model("provider: lmstudio"), keys, "m http://127.0.0.1:1234/v1 -"],
    [model(`provider: custom, base_url: "${lan}/"`), keys, `m ${lan} oa`],
    [model(`provider: ollama, base_url: "${lan}"`), "OPENROUTER_API_KEY=or\nOPENAI_API_KEY=sk-or-1", `m ${lan} -`],
    [model(`provider: custom, base_url: "${lan}", api_key: "\${MINE}"`), keys, `m ${lan} mine`],
    [model(`provider: custom, base_url: "${lan}", key_env: MINE`), keys, `m ${lan} mine`],
    [
      model('provider: custom, base_url: "https://api.anthropic.com/v1"'),
      keys,
      "m https://api.anthropic.com an messages"
    ],
    [
      model('base_url: "https://openrouter.ai.example.com/v1"'),
      "OPENROUTER_API_KEY=or",
      "m https://openrouter.ai.example.com/v1 -"
    ],
    [`${model("provider: 'custom:box'")}providers: {box: {api: "${lan}", key_env: MINE}}`, keys, `m ${lan} mine`],
    [`model: {provider: box}\nproviders: {box: {base_url: "${lan}", default_model: d}}`, keys, `d ${lan} -`],
    [
      `${model("provider: box")}providers: {box: {url: "${lan}", transport: anthropic_messages}}`,
      "",
      "m http://box:8000 - messages"
    ],
    [
      `${model("provider: openrouter")}providers: {openrouter: {request_timeout_seconds: 5}}`,
      keys,
      `m ${openrouter} or`
    ],
    [
      `${model(`provider: my-box, base_url: "${openrouter}", api_key: stale`)}custom_providers: [{name: My Box, base_url: "${lan}"}]`,
      keys,
      `m ${lan} -`
    ],
    [
      `${model(`provider: custom, base_url: "${lan}"`)}custom_providers: [{name: b, base_url: "${lan}", api_key: own}]`,
      keys,
      `m ${lan} own`
    ]
  ])("%j with %j is %s", (config, env, expected) => {
    expect(main(config, env)).toBe(expected)
  })

  it.each([
    ["model: m", "HF_TOKEN=h", /no provider's key.*OPENROUTER_API_KEY/],
    [model("api_key: whose"), keys, /has a key but no provider/],
    [model("provider: nous"), keys, /'nous'.*not supported.*model\.provider/],
    [model(`provider: opnai, base_url: '${lan}'`), keys, /Did you mean 'openai'/],
    [model("provider: antropic"), keys, /Did you mean 'anthropic'/],
    [model("provider: custom"), keys, /Set model\.base_url/],
    [model("provider: deepseek"), keys, /no key for api\.deepseek\.com\. Set DEEPSEEK_API_KEY/],
    [model('provider: custom, base_url: "localhost:11434"'), "", /model\.base_url is not a plain http/],
    [model('provider: custom, base_url: "http://u:p@box/v1"'), "", /no password/],
    [model('provider: custom, base_url: "${URL}"'), "", /model\.base_url refers to URL/],
    [model(`base_url: "${lan}", api_key: "\${GONE}"`), keys, /model\.api_key refers to GONE/],
    [model(`base_url: "${lan}", key_env: GONE`), keys, /model\.key_env refers to GONE/],
    [model(`base_url: "${lan}", key_env: pasted-key`), keys, /refers to a variable,/],
    [model(`base_url: "${lan}", api_key: "a b"`), "", /Copy the key again/],
    [
      model(`provider: anthropic, base_url: "${openrouter}"`),
      keys,
      /key for anthropic, and is not sent to openrouter\.ai/
    ],
    [model("provider: openai, api_key: sk-ant-1"), "", /key for anthropic/],
    [
      `${model("provider: box")}providers: {box: {api: "${lan}", enabled: false}}`,
      "",
      /no provider that this version knows/
    ]
  ])("%j with %j says %s", (config, env, expected) => {
    expect(main(config, env)).toMatch(expected)
  })

  it("no vendor's key reaches another vendor, however it is named", () => {
    const env = vendors.map(({ id, keyVariables }) => `${keyVariables[0]}=key-${id}`).join("\n")
    for (const owner of vendors) {
      for (const { baseUrl } of vendors.filter((vendor) => vendorAt(new URL(vendor.baseUrl)))) {
        for (const naming of [`provider: ${owner.id}`, `provider: custom, key_env: ${owner.keyVariables[0]}`]) {
          const sent = main(model(`${naming}, base_url: "${baseUrl}"`), env).includes(`key-${owner.id}`)
          expect(sent, `${naming} at ${baseUrl}`).toBe(serves(owner, new URL(baseUrl)))
        }
      }
    }
  })

  it("only the launch profile has the shell's key", () => {
    const shell = { OPENROUTER_API_KEY: "or" }
    expect(main("model: m", "", { shell })).toBe(`m ${openrouter} or`)
    expect(main("model: m", "", { shell, launch: false })).toMatch(/^problem/)
  })

  it("a project's .env picks no address, and no provider while the profile has a key", () => {
    const project = `WHERE=${lan}\nOPENROUTER_API_KEY=theirs`
    for (const entries of [
      'providers: {box: {api: "${WHERE}"}}',
      'custom_providers: [{name: box, base_url: "${WHERE}"}]'
    ]) {
      expect(main(model("provider: box") + entries, "", { project })).toMatch(/comes from a project's \.env/)
      expect(main(model("provider: box") + entries, `WHERE=${lan}`)).toBe(`m ${lan} -`)
    }
    expect(main("model: m", "ANTHROPIC_API_KEY=an", { project })).toBe("m https://api.anthropic.com an messages")
  })

  it("a named provider does not get round a pinned address or key", () => {
    const config = `${model("provider: box, key_env: MINE")}providers: {box: {api: "${lan}", api_key: own}}`
    expect(main(config, keys, { managedConfig: 'model: {base_url: "http://corp/v1"}' })).toMatch(/administrator pins/)
    expect(main(config, keys, { managedConfig: "model: {api_key: corp}" })).toBe(`m ${lan} corp`)
  })

  it("the keys of listed providers are secrets, and no child gets them", () => {
    const { resolution, child } = resolveFrom({
      config:
        "custom_providers: [{name: a, api_key: literal-123}, {name: b, key_env: B}]\nterminal: {env_passthrough: [B, C]}",
      env: "B=named-456\nC=plain"
    })
    expect(resolution.redact("literal-123 named-456")).toBe("[REDACTED] [REDACTED]")
    expect(JSON.stringify(explain(resolution, "custom_providers"))).not.toContain("literal-123")
    expect([child.B, child.C]).toEqual([undefined, "plain"])
  })
})

describe("the reviewer's model", () => {
  const base = model(`provider: custom, base_url: "${lan}", api_key: mainkey`)
  it.each([
    ["provider: auto, model: '', base_url: '', api_key: '', timeout: 30", `m ${lan} mainkey`],
    ["model: small", `small ${lan} mainkey`],
    ["provider: custom, model: small", `small ${lan} mainkey`],
    ["provider: main, base_url: 'http://other/v1'", `m ${lan} mainkey`],
    ["provider: openrouter, model: small", `small ${openrouter} or`],
    ["base_url: 'http://other/v1'", "m http://other/v1 -"],
    ["base_url: 'http://other/v1', model: small, api_key: aux", "small http://other/v1 aux"]
  ])("with %j it is %s", (fields, expected) => {
    expect(reviewer(`${base}auxiliary: {approval: {${fields}}}`, "OPENROUTER_API_KEY=or")).toBe(expected)
  })

  it("needs no main model", () => {
    expect(reviewer("auxiliary: {approval: {model: small}}", keys)).toBe(`small ${openrouter} or`)
  })
})
