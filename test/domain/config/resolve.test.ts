import { describe, expect, it } from "vitest"
import { explain } from "../../../src/domain/config/explain.js"
import { pinnedKeys } from "../../../src/domain/config/pins.js"
import { resolveFrom, unreadable } from "../../support/resolution.js"

describe("precedence", () => {
  const layers = [
    ["shell", { shell: { TERMINAL_TIMEOUT: "1" } }],
    ["env", { env: "TERMINAL_TIMEOUT=2" }],
    ["launch", { overlay: { "terminal.timeout": 3 } }],
    ["config", { config: "terminal:\n  timeout: 4" }],
    ["launch", { flags: { "terminal.timeout": 5 } }],
    ["managed", { managedEnv: "TERMINAL_TIMEOUT=6" }],
    ["managed", { managedConfig: "terminal:\n  timeout: 7" }]
  ]

  it.each(layers.map(([source], index) => [index + 1, source]))("layer %i (%s) beats all below it", (count, source) => {
    const { resolution } = resolveFrom(Object.assign({}, ...layers.slice(0, count).map(([, layer]) => layer)))
    const explained = explain(resolution, "terminal.timeout")
    expect(explained).toMatchObject({ value: count, source, pinned: source === "managed" })
    expect(explained.layers.map(({ value, won }) => (won ? `${value}!` : value)).join()).toBe(
      `${[180, 1, 2, 3, 4, 5, 6, 7].slice(0, count + 1)}!`
    )
  })

  it("does not let a cwd placeholder hide a weaker layer's directory", () => {
    expect(resolveFrom({ env: "TERMINAL_CWD=/work", config: "terminal: {cwd: auto}" }).policy.cwd).toBe("/work")
  })

  it("only warns of an invalid value that a stronger layer replaces", () => {
    expect(resolveFrom({ shell: { TERMINAL_ENV: "nonsense" }, config: "terminal: {backend: local}" })).toMatchObject({
      problems: [],
      warnings: [expect.stringContaining("TERMINAL_ENV")]
    })
  })
})

describe("the managed layer", () => {
  const config =
    "terminal:\n  backend: local\n  docker_image: mine\n  docker_env: {A: mine, B: mine}\nmodel: {default: mine, provider: mine}\napprovals: {deny: [mine]}"

  it("merges leaf by leaf, and null pins nothing", () => {
    const managedConfig =
      "terminal:\n  backend: docker\n  docker_image: null\n  docker_env: {A: pinned, B: ~}\nmodel: pinned\napprovals: {deny: [theirs]}"
    const { settings, resolution } = resolveFrom({ config, managedConfig })
    expect(settings).toMatchObject({
      "terminal.backend": "docker",
      "terminal.docker_image": "mine",
      "terminal.docker_env": { A: "pinned", B: "mine" },
      "model.default": "pinned",
      "model.provider": "mine",
      "approvals.deny": ["mine", "theirs"]
    })
    expect(pinnedKeys(resolution.managed)).toEqual([
      "approvals.deny",
      "model.default",
      "terminal.backend",
      "terminal.docker_env.A"
    ])
    expect(explain(resolution, "terminal.docker_image").pinned).toBe(false)
  })

  it.each(["terminal: null", "terminal: {docker_env: null}", "terminal: {docker_env: {}}", "terminal: {backend: ''}"])(
    "pins nothing with %j",
    (managedConfig) => {
      expect(resolveFrom({ config, managedConfig }).settings).toEqual(resolveFrom({ config }).settings)
    }
  )

  it.each([
    { managedConfig: "terminal:\n\tbackend: docker" },
    { managedConfig: unreadable },
    { managedEnv: "A='" },
    { managedEnv: "TERMINAL_BACKEND=docker" },
    { managedConfig: "terminal: {backend: docker, timeout: x}" },
    { managedConfig: "terminal: {backend: dokcer}" },
    { managedConfig: "terminal: {backned: docker}" },
    { managedConfig: "termnial: {backend: docker}" },
    { managedConfig: "approvals: {ask: [a]}" },
    { managedConfig: "approvals: {deny: [“git push*”]}" },
    { managedConfig: "disabled_toolsets: [web]" },
    { managedConfig: "telegram: {require_mentoin: true}" },
    { managedConfig: "user_may_not_set: [terminal.docker_enb]" },
    { managedConfig: "user_may_not_ste: [terminal.docker_env]" }
  ])("runs nothing under %j, with or without enforce", (broken) => {
    for (const enforce of [true, false]) {
      const { unavailable, problems } = resolveFrom({ ...broken, enforce })
      expect([unavailable.file, problems.length]).toEqual([expect.stringMatching(/^\/managed\//), 1])
    }
  })

  it.each(["cron: {wrap_respons: true}", "terminal: {font_family: a}", "approvals: {denial_breaker_threshold: 3}"])(
    "runs on under %j, which guards nothing",
    (managedConfig) => expect(resolveFrom({ managedConfig }).problems).toEqual([])
  )

  it("takes references from its own .env alone", () => {
    const user = { shell: { IMAGE: "shell", TAG: "shell" }, env: "IMAGE=env\nTAG=env", project: "TAG=project" }
    const { settings, warnings } = resolveFrom({
      ...user,
      managedEnv: "IMAGE=corp\nTERMINAL_SSH_USER=${TAG}",
      managedConfig: "terminal:\n  docker_image: ${IMAGE}:${TAG}"
    })
    expect([settings["terminal.docker_image"], settings["terminal.ssh_user"]]).toEqual(["corp:${TAG}", "${TAG}"])
    expect(warnings).toEqual([expect.stringContaining("refers to TAG, which is not set. Set it in the managed .env")])
  })
})

describe("a profile's variables", () => {
  it("stack as managed, profile, shell, project", () => {
    const { variable } = resolveFrom({
      managedEnv: "A=m",
      env: "A=e\nB=e",
      shell: { A: "s", B: "s", C: "s" },
      project: "A=p\nB=p\nC=p\nD=p"
    })
    expect(["A", "B", "C", "D"].map(variable)).toEqual(["m", "e", "s", "p"])
  })

  it("fill references in its config, typed by the setting", () => {
    expect(
      resolveFrom({ env: "T=5", shell: { U: "me" }, config: "terminal:\n  timeout: ${T}\n  ssh_user: ${env:U}" })
        .settings
    ).toMatchObject({
      "terminal.timeout": 5,
      "terminal.ssh_user": "me"
    })
  })

  it("get no policy from a project, directly or through a reference", () => {
    const barred = [
      "TERMINAL_ENV",
      "HERMES_YOLO_MODE",
      "TELEGRAM_ALLOWED_USERS",
      "https_proxy",
      "OPENAI_BASE_URL",
      "DOCKER_HOST",
      "BASH_ENV",
      "LD_PRELOAD",
      "NODE_OPTIONS",
      "GIT_SSH_COMMAND",
      "PATH"
    ]
    const { variable, settings } = resolveFrom({
      project: [...barred, "IMAGE", "NODE_ENV"].map((name) => `${name}=project`).join("\n"),
      config: "terminal:\n  docker_image: ${IMAGE}\nmodel:\n  base_url: ${IMAGE}\n  default: ${IMAGE}"
    })
    expect([barred.filter(variable), variable("NODE_ENV")]).toEqual([[], "project"])
    expect(settings).toMatchObject({
      "terminal.docker_image": "${IMAGE}",
      "model.base_url": "${IMAGE}",
      "model.default": "project"
    })
  })

  it("do without an unreadable .env only when the backend is pinned", () => {
    const withheld = { env: unreadable, shell: { A: "injected" }, project: "A=project\nB=project" }
    for (const pin of [{ managedConfig: "terminal: {backend: local}" }, { managedEnv: "TERMINAL_ENV=local" }]) {
      const { problems, warnings, variable } = resolveFrom({ ...withheld, ...pin })
      expect([problems, warnings, variable("A"), variable("B")]).toEqual([
        [],
        [expect.stringMatching(/^\/profile\/\.env: /)],
        "injected",
        "project"
      ])
    }
    for (const managedConfig of [undefined, "terminal: {backend: ''}", "terminal: {backend: null, timeout: 5}"]) {
      expect(resolveFrom({ ...withheld, managedConfig }).unavailable.file).toBe("/profile/.env")
    }
  })
})

describe("a command's environment", () => {
  it("loses nothing to a secret that is an ordinary word or the user's name", () => {
    const shell = { HOME: "/home/agent1", USER: "agent1", OLLAMA_HOST: "http://ollama:11434" }
    const { child, resolution } = resolveFrom({
      shell,
      env: "SUDO_PASSWORD=agent1\nOLLAMA_API_KEY=ollama",
      config: "model: {provider: ollama}"
    })
    expect([child, explain(resolution, "model.provider").value]).toMatchObject([shell, "ollama"])
    expect([child.SUDO_PASSWORD, child.OLLAMA_API_KEY]).toEqual([undefined, undefined])
  })

  it("holds no copy of a key that the config spells out, and no webhook address without a grant", () => {
    const env = "COPY=key-123456\nHOOK=https://hooks.slack.com/services/T0/B0/X"
    const { child } = resolveFrom({ env, config: "model: {api_key: key-123456}\nterminal: {env_passthrough: [COPY]}" })
    expect([child.COPY, child.HOOK]).toEqual([undefined, undefined])
  })
})

describe("masking", () => {
  const { resolution } = resolveFrom({
    env: "DB_PASSWORD=pw\nMY_TOKEN=long-secret-value\nTAG=v1\nAUTH_LOG=/var/log/auth.log",
    config: [
      "model: {api_key: literal-key, max_tokens: 100}",
      "terminal:",
      "  ssh_key: /keys/id",
      "  docker_image: repo:${TAG}",
      "  docker_env: {A: 'x ${MY_TOKEN}', B: 'x ${DB_PASSWORD}', NPM_TOKEN: abc, URL: 'postgres://me:pass@db/x'}",
      "servers: [{name: a, password: 1234, args: [--token, abc, --port, '80']}]"
    ].join("\n")
  })

  it.each([
    ["model", { api_key: "[REDACTED]", max_tokens: 100 }],
    ["terminal.ssh_key", "/keys/id"],
    ["terminal.docker_image", "repo:v1"],
    [
      "terminal.docker_env",
      { A: "x [REDACTED]", B: "[REDACTED]", NPM_TOKEN: "[REDACTED]", URL: "postgres://me:[REDACTED]@db/x" }
    ],
    ["servers", [{ name: "a", password: "[REDACTED]", args: ["--token", "[REDACTED]", "--port", "80"] }]],
    ["DB_PASSWORD", "[REDACTED]"],
    ["AUTH_LOG", "/var/log/auth.log"]
  ])("shows %s without its secrets, and hides nothing else", (key, shown) => {
    expect(explain(resolution, key).value).toEqual(shown)
  })
})
