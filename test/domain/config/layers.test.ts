/** How each source becomes leaves, and what a pin is in the way of. */

import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { dotenvFormat, toSourceFile, yamlFormat } from "../../../src/domain/config/files/SourceFile.js"
import { flagsAgainstPins, idlePins, overruled, pinAgainst, pinnedKeys } from "../../../src/domain/config/pins.js"
import { makeExpander } from "../../../src/domain/config/references.js"
import { resolve } from "../../../src/domain/config/resolve.js"
import { isOn } from "../../../src/domain/config/secrets/variables.js"
import { standardKey } from "../../../src/domain/config/spellings.js"
import { asRead, resolveFrom, unreadable } from "../../support/resolution.js"

const words = (text) => text.trim().split(/\s+/)
const managedOf = (files) => resolveFrom(files).resolution.managed

describe("a value", () => {
  it.each([
    [{ config: "terminal: {docker_image: ' '}", env: "TERMINAL_DOCKER_IMAGE=a" }, "terminal.docker_image", "a"],
    [{ config: "terminal: {docker_env: {A: ''}}" }, "terminal.docker_env.A", ""],
    [{ config: "terminal: {temp_dir: ''}", env: "TERMINAL_TEMP_DIR=/a" }, "terminal.temp_dir", ""],
    [{ config: "terminal: {cwd: ' auto '}", env: "TERMINAL_CWD=/a" }, "terminal.cwd", "/a"],
    [{ env: "TERMINAL_CWD=auto", shell: { TERMINAL_CWD: "/a" } }, "terminal.cwd", "/a"],
    [{ config: "Terminal: {Docker_Env: {Name: a}}" }, "terminal.docker_env.Name", "a"],
    [{ overlay: { "TERMINAL.DOCKER_ENV.Name": "[a]" } }, "terminal.docker_env.Name", "[a]"],
    [{ overlay: { "terminal.docker_env": '{"A": "b"}' } }, "terminal.docker_env.A", "b"],
    [{ overlay: { "terminal.docker_image": "[a]" } }, "terminal.docker_image", "[a]"],
    [{ overlay: { "terminal.docker_image": "- a" } }, "terminal.docker_image", "- a"],
    [{ overlay: { "approvals.deny": " [a, b]" } }, "approvals.deny", ["a", "b"]],
    [{ overlay: { command_allowlist: " - a" } }, "command_allowlist", ["a"]],
    [{ overlay: { command_allowlist: "- a" } }, "command_allowlist", ["a"]],
    [{ overlay: { mine: "[1]" } }, "mine", [1]],
    [{ overlay: { mine: "a: [1]" } }, "mine", "a: [1]"],
    [{ overlay: { mine: "[1" } }, "mine", "[1"],
    [{ config: "mine: '[1]'" }, "mine", "[1]"],
    [{ config: "mine: null", overlay: { mine: "1" } }, "mine", 1],
    [{ config: "terminal: {env_type: ssh}" }, "terminal.backend", "ssh"],
    [{ config: "terminal: {env_type: ssh, backend: docker}" }, "terminal.backend", "docker"],
    [{ env: "TIMEZONE=UTC\nAPPROVALS_MODE=off" }, "approvals.mode", "smart"],
    [{ config: "allow_all_users: true" }, "gateway.allow_all_users", true],
    [{ config: "allow_all_users: true", env: "GATEWAY_ALLOW_ALL_USERS=false" }, "gateway.allow_all_users", false],
    [{ config: "allow_all_users: true", launch: false }, "gateway.allow_all_users", false],
    [{ managedConfig: "allow_all_users: true", launch: false }, "gateway.allow_all_users", true]
  ])("from %j makes %s %j", (files, key, value) => {
    const { resolution, problems } = resolveFrom(files)
    expect([resolution.leaves.get(key).value, problems]).toEqual([value, []])
  })

  it.each([
    [
      { config: "approvals: {mode: of}" },
      /^\/profile\/config\.yaml:1: approvals\.mode must be .*, not 'of'\. Did you mean 'off'/
    ],
    [{ overlay: { "approvals.mode": "x" } }, /^--set: approvals\.mode must be .*, not 'x'\.$/],
    [{ config: "approvals: {mode: a secret}" }, /off\.$/],
    [{ config: "approvals: {mode: [a]}" }, /off\.$/],
    [{ config: "approvals: {mode: '${A}'}", env: "A=secret" }, /off\.$/],
    [{ env: "TERMINAL_TIMEOUT=x" }, /^\/profile\/\.env:1: TERMINAL_TIMEOUT must be [^']*$/],
    [{ config: "terminal: {timeout: {a: 1}}" }, /terminal\.timeout must be/],
    [{ config: "terminal: {docker_env: {A: {b: 1}}}" }, /terminal\.docker_env must be/],
    [{ config: "terminal: {backend: {}}" }, /terminal\.backend must be/],
    [{ config: "terminal: {docker_env: {A: {}}}" }, /terminal\.docker_env must be/],
    [{ config: "terminal: {docker_env: {A: 1}}\nterminal.docker_env.A: 2" }, /:2: duplicate key/],
    [{ config: "terminal: docker" }, /terminal must be a map/],
    [{ config: "model: [a]" }, /model must be a map/],
    [{ config: "security: {website_blocklist: [a]}" }, /security\.website_blocklist must be a map/],
    [
      { config: "terminal: {timeout: 1}\nterminal.timeout: 2" },
      /:2: duplicate key 'terminal\.timeout' \(first on line 1/
    ],
    [{ config: "approvals: {deny: {a: b}}", managedConfig: "approvals: {deny: [a]}" }, /approvals\.deny must be/],
    [{ env: "TERMINAL_ENV='", managedConfig: "terminal: {backend: local}" }, /^\/profile\/\.env:1: /],
    [{ config: "a: [" }, /^\/profile\/config\.yaml:1: /],
    [{ config: "terminal: {backend: mine}" }, /: terminal\.backend must be one of local, docker, .*plugins\.enabled/],
    [{ env: "TERMINAL_ENV=mine" }, /: TERMINAL_ENV must be one of/],
    [{ overlay: { "terminal.backend": "mine" } }, /: terminal\.backend must be one of/],
    [{ config: "terminal: {backend: mine}\nplugins: {enabled: [a], disabled: [a]}" }, /must be one of/],
    [{ managedConfig: "terminal: {backend: [a]}" }, /terminal\.backend must be (?!.*plugins\.enabled)/]
  ])("from %j refuses execution, and says why once", (files, problem) => {
    expect(resolveFrom(files)).toMatchObject({ problems: [expect.stringMatching(problem)], warnings: [] })
  })

  it.each([
    [{ config: "timezone: [a]" }, /timezone must be/],
    [{ config: "plugins: a" }, /plugins must be a map/],
    [{ overlay: { command_allowlist: "a- b: c" } }, /command_allowlist must be/],
    [{ overlay: { command_allowlist: "# a\n- b" } }, /command_allowlist must be/],
    [{ env: unreadable, managedConfig: "terminal: {backend: local}" }, /\.env.*cannot be read\. Going on without it/],
    [{ config: "command_allowlist: '[a]'" }, /:1: command_allowlist is a list inside a string/],
    [{ config: "terminal: {timeuot: 1}" }, /^\/profile\/config\.yaml:1: .*mean 'terminal\.timeout'/],
    [{ overlay: { "terminal.timeuot": 1 } }, /^--set: .*mean 'terminal\.timeout'/],
    [{ overlay: { terminal: 1 } }, /^--set: 'terminal' is a section/],
    [{ shell: { TERMINAL_TIMEUOT: "1" } }, /^shell: .*mean 'TERMINAL_TIMEOUT'/],
    [{ env: "TERMINAL_TIMEUOT=1" }, /^\/profile\/\.env:1: .*mean 'TERMINAL_TIMEOUT'/],
    [{ env: "HERMES_HOME=/a" }, /^\/profile\/\.env:1: a \.env file cannot set HERMES_HOME/],
    [{ env: "A=1\nB='" }, /^\/profile\/\.env:2: .*The line is skipped/],
    [{ managedEnv: "HERMES_MANAGED_DIR=/a" }, /^\/managed\/\.env:1: a \.env file cannot set/],
    [{ config: "terminal: {docker_image: '${A}'}" }, /refers to A, which is not set\. Set it in the profile's \.env/]
  ])("from %j only warns", (files, warning) => {
    expect(resolveFrom(files)).toMatchObject({ problems: [], warnings: [expect.stringMatching(warning)] })
  })

  it.each([
    "terminal: {docker_image: '${A:-a}'}",
    "model: {default: '${A}'}",
    "hooks: {a: '${A}'}",
    "approvals: {deny: '[a]'}",
    "command_allowlist: [a]",
    "command_allowlist:",
    "terminal:",
    "mine: {a: 1}\nmine.a: 2",
    "terminal: {backend: mine}\nplugins: {enabled: [a], disabled: [b]}"
  ])("in %j needs no word", (config) => expect(resolveFrom({ config })).toMatchObject({ problems: [], warnings: [] }))
})

describe("a reference", () => {
  it.each([
    ["${A} ${ env: A } ${env:A}", "a a a"],
    ["${A:-x} ${EMPTY:-yz} ${UNSET:-}", "a yz "],
    ["<${EMPTY}> ${UNSET}", "<> ${UNSET}"]
  ])("%j is filled as %j", (text, filled) => {
    expect(makeExpander()(text, (name) => ({ A: "a", EMPTY: "" })[name])).toBe(filled)
  })

  it("stays as written once 4 MiB have been filled in", () => {
    const half = "a".repeat(2 ** 21)
    expect(makeExpander()("${A}${A}${A}", () => half).slice(2 ** 22)).toBe("${A}")
  })

  it("in a .env sees earlier lines, then the shell, and passes a secret's secrecy on", () => {
    const env = "A=own\nB=${A} ${C} ${UNSET}\nD='${MY_TOKEN}'\nE=x${MY_TOKEN}\nOPENAI_API_KEY=${MY_TOKEN}2"
    const { variable, resolution } = resolveFrom({ env, shell: { A: "shell", C: "c", MY_TOKEN: "token-value" } })
    expect(["B", "D"].map(variable)).toEqual(["own c ${UNSET}", "${MY_TOKEN}"])
    expect(words("B D E OPENAI_API_KEY").map((name) => resolution.variables.get(name).secrecy)).toEqual(
      words("plain plain secret infrastructure")
    )
  })

  it.each([
    ...words("terminal.docker_env.A hooks.a mcp_servers.a.command a.allow_from a.URL timezone_proxy").map((key) => [
      key,
      "${A}"
    ]),
    ...words(`platforms.email.extra.authserv_id telegram.token whatsapp.token whatsapp_cloud.app_secret api_server.key
      webhook.secret profile_routes`).map((key) => [key, "${A}"]),
    ...words("timezone model.api_key my.hooks.a slackers").map((key) => [key, "project"]),
    ["unauthorized_dm_behavior", undefined]
  ])("in %s, to a project's variable, gives %j", (key, value) => {
    expect(
      resolveFrom({ config: `${key}: \${A}`, project: "A=project" }).resolution.leaves.get(standardKey(key)).value
    ).toBe(value)
  })
})

it("a project's variable enables no plugin", () => {
  const { settings } = resolveFrom({ config: "plugins: {enabled: ['${A}']}", project: "A=project" })
  expect(settings["plugins.enabled"]).not.toContain("project")
})

it("the last good read of a broken config.yaml lets nobody in", () => {
  const read = (text, last) => toSourceFile(yamlFormat, "/profile/config.yaml", asRead(text), last)
  const good = read("gateway: {allow_all_users: true}\nterminal: {timeout: 7}")
  const env = toSourceFile(dotenvFormat, "/profile/.env", asRead(undefined))
  const settingsOf = (config) =>
    resolve({ files: { config, env }, managed: managedOf({}), environment: {}, launch: { overlay: [], flags: [] } })
      .settings
  expect([good, read("a: [", good.content)].map(settingsOf)).toMatchObject([
    { "gateway.allow_all_users": true, "terminal.timeout": 7 },
    { "gateway.allow_all_users": false, "terminal.timeout": 7 }
  ])
})

it("a default is marked as one, and a map has only the entries that are written", () => {
  const { leaves } = resolveFrom({}).resolution
  expect([leaves.get("terminal.backend").winner.source, leaves.has("terminal.docker_env")]).toEqual(["default", false])
})

describe("a variable", () => {
  const kept = (names, files) => {
    const { variable } = resolveFrom(files(Object.fromEntries(names.map((name) => [name, "a"]))))
    return names.filter(variable)
  }
  const dotenv = (variables) =>
    Object.keys(variables)
      .map((name) => `${name}=a`)
      .join("\n")

  it("of the host reaches another profile only if it is harmless", () => {
    const names = words("PATH LC_ALL PYTHONPATH PATH_TOKEN LC_1")
    expect(kept(names, (shell) => ({ shell, launch: false }))).toEqual(["PATH", "LC_ALL"])
  })

  it("of a project is dropped if it steers a program, and not for a name that is only alike", () => {
    const alike =
      words(`MY_DOCKER_TAG A_ENDPOINT_ID DATABASE_URL BASE_URL_NOTE OLD_NAME USE_PYTHON PATH_PREFIX ENVIRONMENT
      APP_ENV`)
    const barred = words("PERL5OPT JAVA_OPT PS1 NODE_ENV_FILE BASE_URL A_ENDPOINT")
    expect(kept([...alike, ...barred], (variables) => ({ project: dotenv(variables) }))).toEqual(alike)
  })

  it("cannot choose which files are read", () => {
    expect(kept(words("HERMES_HOME HERMES_MANAGED_DIR A"), (variables) => ({ env: dotenv(variables) }))).toEqual(["A"])
  })

  it("knows its source, and is on only by a word for yes", () => {
    const { variables } = resolveFrom({
      shell: { A: " 1 ", B: "maybe" },
      env: "C=Yes",
      managedEnv: "D=false"
    }).resolution
    expect(["A", "C", "D"].map((name) => variables.get(name).source)).toEqual(["shell", "env", "managed"])
    expect(words("A B C D UNSET").filter((name) => isOn(variables, name))).toEqual(["A", "C"])
  })
})

it("stored and borrowed tokens are guarded like keys", () => {
  const auth = { providers: { a: { access_token: "stored-token" } } }
  const { resolution } = resolveFrom({ auth, borrowedLogin: "borrowed-token" })
  expect(resolution.redact("stored-token borrowed-token")).toBe("[REDACTED] [REDACTED]")
  expect([resolution.holdsProviderKey("stored-token"), resolution.settledLength("a stored-")]).toEqual([true, 2])
  expect(Redacted.value(resolution.borrowedLogin)).toBe("borrowed-token")
  expect(resolveFrom({}).resolution.borrowedLogin).toBeUndefined()
})

it.each([
  ["--shm-size=1k", "terminal.docker_shm_size", { value: "1k", references: [] }],
  ["--network=host", "terminal.docker_network", { value: true, references: [] }],
  ["--cpus=${A}", "terminal.container_cpu", { value: 2, references: [] }],
  ["-e B=${A}", "terminal.docker_env.B", { value: "2", references: ["A"] }]
])("the Docker flag %s is one more layer of %s", (flag, key, leaf) => {
  const config = `terminal: {backend: docker, docker_extra_args: ['${flag}']}`
  expect(resolveFrom({ config, env: "A=2" }).resolution.leaves.get(key).winner).toMatchObject({
    source: "config",
    ...leaf
  })
  const managedConfig = "terminal: {timeout: 5}"
  expect(resolveFrom({ config, managedConfig }).resolution.leaves.get("terminal.timeout").layers).toHaveLength(2)
})

describe("a pin", () => {
  const files = {
    managedEnv: "TERMINAL_TIMEOUT=5\nMY_NAME=a",
    managedConfig: "terminal: {timeuot: 1, docker_image: corp}\napprovals: {deny: [a]}\nmine: a"
  }

  it("is listed once, under its setting", () => {
    expect(pinnedKeys(managedOf(files))).toEqual(
      words("MY_NAME approvals.deny mine terminal.docker_image terminal.timeout")
    )
  })

  it.each([
    ...words("terminal.unheard_of security.unheard_of security.redact_secrets_too").map((key) => [key, false, true]),
    ...words("terminal.timeuot MY_NAME approvals.unheard_of").map((key) => [key, false, false]),
    ...words(
      "terminal.docker_env.A my.terminal.a security.redact_secrets security.tirith_path security.approval.a"
    ).map((key) => [key, true, false]),
    ["terminal.security.tirith_path", false, true],
    ["terminal.env_type", false, false]
  ])("on %s is listed: %s, and reported as idle: %s", (key, isListed, isIdle) => {
    const managed = managedOf({ managedConfig: `${key}: ssh`, managedEnv: "TERMINAL_TIMEUOT=1" })
    expect(pinnedKeys(managed).filter((each) => each !== "terminal.backend")).toEqual(isListed ? [key] : [])
    const warning = {
      file: "/managed/config.yaml",
      line: 1,
      message: expect.stringContaining(`'${key}' is not a setting`)
    }
    expect(idlePins(managed)).toEqual(isIdle ? [warning] : [])
  })

  it.each([
    ["MY_NAME", "'MY_NAME': it is managed by your administrator (/managed/.env) and cannot be changed."],
    [
      "terminal",
      "'terminal.docker_image': it is managed by your administrator (/managed/config.yaml) and cannot be changed."
    ],
    ["mine.below", "'mine': it is managed by your administrator (/managed/config.yaml) and cannot be changed."],
    ["miner", undefined],
    ["approvals.deny", undefined]
  ])("answers a write to %s", (key, refusal) => {
    expect(pinAgainst(managedOf(files), key)?.message).toBe(refusal && `Cannot set ${refusal}`)
  })

  it("refuses the flags that it would overrule, and no others", () => {
    const { resolution } = resolveFrom({
      ...files,
      config: "terminal: {ssh_user: config, timeout: 7}",
      overlay: { "terminal.ssh_user": "set", "terminal.ssh_host": "set", mine: "a" },
      flags: {
        "terminal.timeout": 6,
        "terminal.docker_image": "corp",
        "terminal.ssh_host": "b",
        "approvals.deny": "[b]"
      }
    })
    expect(overruled(resolution, "launch").map(({ loser }) => loser.key)).toEqual([
      "terminal.timeout",
      "terminal.ssh_user"
    ])
    expect(flagsAgainstPins(resolution).map(({ _tag, message }) => `${_tag}: ${message}`)).toEqual([
      expect.stringMatching(/^SettingPinned: .*'terminal\.timeout'.*\/managed\/\.env.* Run it without --flag\.$/)
    ])
  })

  describe.each([
    ["managedEnv", (seconds) => `TERMINAL_TIMEOUT=${seconds}`, "\nTERMINAL_SSH_PORT=x"],
    ["managedConfig", (seconds) => `terminal.timeout: ${seconds}`, "\nterminal.ssh_port: x"]
  ])("in %s", (file, pin, fault) => {
    it.each([
      ["follows a sound edit", pin(1), pin(2), 2],
      ["outlasts an edit that breaks the file", pin(1), pin(2) + fault, 1],
      ["follows the file while it has never been sound", pin(1) + fault, pin(2) + fault, 2]
    ])("%s", (_, before, after, seconds) => {
      const lastManaged = managedOf({ [file]: before })
      expect(resolveFrom({ [file]: after, lastManaged }).settings["terminal.timeout"]).toBe(seconds)
    })
  })

  it("reports each line of the managed .env that has no effect once", () => {
    expect(resolveFrom({ managedEnv: "A='a' b\nHERMES_HOME=/a\nTERMINAL_TIMEOUT=x" })).toMatchObject({
      problems: [expect.stringMatching(/:1: /), expect.stringMatching(/:3: TERMINAL_TIMEOUT must be/)],
      warnings: [expect.stringMatching(/:2: .*cannot set HERMES_HOME/)]
    })
  })
})
