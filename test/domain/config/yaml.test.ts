import { describe, expect, it } from "vitest"
import { explain } from "../../../src/domain/config/explain.js"
import { resolveFrom, savedAs } from "../../support/resolution.js"

const value = (config, key) => {
  const { resolution, problems } = resolveFrom({ config })
  expect(problems).toEqual([])
  return explain(resolution, key)?.value
}

describe("a config.yaml that the original accepts", () => {
  it.each(Object.keys(savedAs))("loads when saved as %s", (form) => {
    expect(value(savedAs[form]("terminal:\n  backend: ssh # où\n  cwd: /café\n"), "terminal")).toMatchObject({
      backend: "ssh",
      cwd: "/café"
    })
  })

  it.each([
    "",
    "\n\n",
    "# only a comment\n",
    "---\n",
    "\ufeff",
    "null\n",
    "{}",
    "terminal:\n",
    "terminal: {}\n",
    "---\n...\n"
  ])("is empty for %j", (config) => {
    expect(value(config, "terminal.backend")).toBe("local")
  })

  it.each([
    ["terminal: {backend: Docker}", "terminal.backend", "docker"],
    ["Terminal:\n  BACKEND: ' docker '", "terminal.backend", "docker"],
    ["terminal: {env_type: docker}", "terminal.backend", "docker"],
    ["terminal: {backend: ssh, env_type: docker}", "terminal.backend", "ssh"],
    ["terminal.backend: docker", "terminal.backend", "docker"],
    ["terminal: {timeout: '30'}", "terminal.timeout", 30],
    ["terminal: {timeout: !!int 1_000}", "terminal.timeout", 1000],
    ["terminal: {docker_network: off}", "terminal.docker_network", false],
    ["terminal: {docker_snap_compat: Yes}", "terminal.docker_snap_compat", true],
    ["terminal: {docker_network: 'false'}", "terminal.docker_network", false],
    ["terminal: {timeout: ~, backend: ''}", "terminal.timeout", 180],
    ["terminal: {docker_volumes: '[\"/a:/b\"]'}", "terminal.docker_volumes", ["/a:/b"]],
    ["approvals: {mode: false}", "approvals.mode", "off"],
    ["approvals: {mode: off}", "approvals.mode", "off"],
    ["approvals: {deny: rm}", "approvals.deny", ["rm"]],
    ["model: some/model", "model.default", "some/model"],
    [
      "base: &b {timeout: 5, backend: ssh}\nterminal:\n  backend: docker\n  <<: *b",
      "terminal",
      { timeout: 5, backend: "docker" }
    ],
    [
      "a: &a {timeout: 1}\nb: &b {timeout: 2, cwd: /b}\nterminal: {<<: [*a, *b]}",
      "terminal",
      { timeout: 1, cwd: "/b" }
    ],
    ["t: &t 7\nterminal: {timeout: *t}", "terminal.timeout", 7],
    [
      "terminal:\n  docker_env: {MODE: 0755, V: 1.10, P: 8080:22, B: yes, N: null}",
      "terminal.docker_env",
      { MODE: "0755", V: "1.10", P: "8080:22", B: "yes" }
    ],
    [
      "discord: {channel: 1484510452825456722, n: 3, on: yes}",
      "discord",
      { channel: "1484510452825456722", n: 3, on: true }
    ]
  ])("reads %j", (config, key, expected) => {
    expect({ got: value(config, key) }).toMatchObject({ got: expected })
  })

  it("keeps a key named like an object's own property as data", () => {
    expect(JSON.stringify(value("a:\n  __proto__: {polluted: 1}\n  constructor: 2", "a"))).toBe(
      '{"__proto__":{"polluted":1},"constructor":2}'
    )
    expect({}.polluted).toBeUndefined()
  })

  it("loads the original's other keys with no warning", () => {
    const config =
      "terminal: {font_family: x, modal_mode: auto, oneshot_completion_wait_seconds: 600}\nmodel: {context_length: 1, api_mode: chat}\nmodels: {}\nmemory: {a: 1}\ntts: {model: x}\ntimezone: ''\napprovals: {mcp_reload_confirm: true}"
    expect(resolveFrom({ config }).warnings).toEqual([])
  })
})

const laughs = `a0: &a0 [x, x, x, x, x, x, x, x, x]\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join("\n")}`

describe("a bad config.yaml", () => {
  it.each([
    ["a wrong type", "terminal:\n  timeout: soon\n", /:2: terminal\.timeout must be a number of seconds/],
    ["a list for a scalar", "terminal:\n  backend:\n    - docker\n", /:2: terminal\.backend must be one of/],
    ["a map for a scalar", "terminal:\n  timeout: {a: 1}\n", /:2: terminal\.timeout must be/],
    ["a scalar for a section", "\nterminal: docker\n", /:2: terminal must be a map/],
    ["a scalar for a list", "terminal:\n  docker_volumes: /a:/b\n", /:2: terminal\.docker_volumes must be a list/],
    ["a volume with no target", "terminal:\n  docker_volumes: [/a]\n", /:2: .*host:container/],
    [
      "a bad variable name",
      "terminal:\n  docker_env:\n    A B: 1\n",
      /:3: terminal\.docker_env must be a map of variable names/
    ],
    ["a port out of range", "terminal:\n  ssh_port: 70000\n", /:2: .*1 to 65535/],
    [
      "a duplicate key",
      "terminal:\n  backend: docker\n  backend: local\n",
      /:3: duplicate key 'backend' \(first on line 2\)/
    ],
    [
      "a duplicate in another spelling",
      "terminal:\n  backend: docker\nTerminal.Backend: local\n",
      /:3: duplicate key 'terminal\.backend'/
    ],
    ["a tab", "terminal:\n\tbackend: docker\n", /:2: a tab/],
    ["a cycle", "a: 1\nb: &b\n  c: *b\n", /:3: .*cycle/],
    ["an unknown alias", "terminal:\n  cwd: *x\n", /:2: an alias names no anchor/],
    ["an alias bomb", laughs, /:\d+: aliases expand past/],
    ["deep nesting", `a: ${"[".repeat(4_000_000)}`, /:1: values are nested more than 64 deep/],
    ["two documents", "a: 1\n---\nb: 2\n", /:2: a second YAML document/],
    ["a list at the top", "- a\n", /:1: the file must be a map/],
    ["a missing space", "terminal:\n  backend:docker\n", /:1: terminal must be a map/],
    ["binary data", Buffer.of(0x1f, 0x8b, 8, 0, 0, 0), /:1: .*not text/],
    ["an oversize file", { state: "oversize" }, /:1: .*4 MiB/]
  ])("names file and line for %s", (_, config, message) => {
    const { unavailable } = resolveFrom({ config })
    expect(unavailable.message).toMatch(/^terminal policy unavailable for profile 'default': \/profile\/config\.yaml:/)
    expect(unavailable.message).toMatch(message)
  })

  it.each([
    'model:\n  api_key: "hunter2-secret\n',
    "terminal:\n  timeout: hunter2-secret\n",
    "a: |hunter2-secret\n",
    "a: *hunter2-secret\n"
  ])("never quotes the value in %j", (config) =>
    expect(resolveFrom({ config }).unavailable.message).not.toContain("hunter2")
  )

  it.each([
    ["terminal:\n  backnd: docker", ":2: 'terminal.backnd' is not a setting. Did you mean 'terminal.backend'?"],
    ["termnial:\n  backend: docker", ":2: 'termnial.backend' is not a setting. Did you mean 'terminal.backend'?"],
    ["terminal:\nbackend: docker", ":2: 'backend' is not a setting. Did you mean 'terminal.backend'?"],
    [
      "terminal:\n  docker-image: x",
      ":2: 'terminal.docker-image' is not a setting. Did you mean 'terminal.docker_image'?"
    ],
    ["comand_allowlist: [ls]", ":1: 'comand_allowlist' is not a setting. Did you mean 'command_allowlist'?"]
  ])("warns of the misspelling in %j, and still loads", (config, warning) => {
    expect(resolveFrom({ config })).toMatchObject({ problems: [], warnings: [`/profile/config.yaml${warning}`] })
  })
})
