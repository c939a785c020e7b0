import { describe, expect, it } from "vitest"
import { reviewerModel } from "../../../src/domain/agent/reviewer.js"
import { explain } from "../../../src/domain/config/explain.js"
import { lostToPins } from "../../../src/domain/config/ignored.js"
import { flagsAgainstPins, pinAgainst } from "../../../src/domain/config/pins.js"
import { toPolicy } from "../../../src/domain/policy/TerminalPolicy.js"
import { resolveFrom } from "../../support/resolution.js"

const pinning = (backend, more = "") => `terminal: {backend: ${backend}}\n${more}`

describe("a pin", () => {
  it.each([
    [pinning("docker"), "terminal.docker_volumes", "terminal.backend"],
    [pinning("docker"), "TERMINAL_DOCKER_EXTRA_ARGS", "terminal.backend"],
    [pinning("docker"), "DOCKER_HOST", "terminal.backend"],
    [pinning("docker"), "terminal.docker_image", undefined],
    [pinning("docker"), "terminal.cwd", undefined],
    [pinning("local"), "terminal.docker_volumes", undefined],
    [pinning("bubblewrap"), "terminal.bubblewrap_writable_paths", "terminal.backend"],
    [pinning("bubblewrap"), "terminal.bubblewrap_hidden_paths", undefined],
    [pinning("singularity"), "terminal.sandbox_dir", "terminal.backend"],
    [pinning("daytona"), "DAYTONA_SERVER_URL", "terminal.backend"],
    [pinning("mine"), "plugins.entries.mine.settings.url", "terminal.backend"],
    [pinning("docker", "user_may_set: [terminal.docker_volumes]"), "terminal.docker_volumes", undefined],
    [pinning("docker", "user_may_set: [terminal.docker_volumes]"), "terminal.sandbox_dir", "terminal.backend"],
    ["approvals: {mode: manual}", "command_allowlist", "approvals.mode"],
    ["approvals: {mode: smart}", "auxiliary.approval.model", "approvals.mode"],
    ["approvals: {mode: smart}", "auxiliary.approval.timeout", undefined],
    ["approvals: {mode: smart}", "approvals.deny", undefined],
    ["approvals: {mode: manual}", "security.protected_instruction_files", "approvals.mode"],
    ["approvals: {mode: off}", "command_allowlist", undefined],
    ["gateway: {allow_all_users: false}", "SLACK_ALLOW_ALL_USERS", "gateway.allow_all_users"],
    ["user_may_not_set: [terminal.docker_env]", "terminal.docker_env.A", "user_may_not_set"],
    ["user_may_not_set: [approvals]", "approvals.deny", undefined],
    ["user_may_not_set: [terminal.docker_env]\nuser_may_set: [terminal]", "terminal.docker_env.A", "user_may_not_set"],
    [
      "user_may_not_set: [terminal.docker_env]\nuser_may_set: [terminal.docker_env.A]",
      "terminal.docker_env.A",
      undefined
    ]
  ])("in %j leaves %s closed by %s", (managedConfig, key, by) => {
    const { resolution } = resolveFrom({ managedConfig })
    const refusal = pinAgainst(resolution.managed, key)
    expect([refusal?.closedBy, refusal === undefined]).toEqual([by, by === undefined])
    expect(explain(resolution, key)?.closed_by?.key).toBe(by)
  })

  it("is not handed back by the profile", () => {
    const config = "user_may_set: [command_allowlist]\ncommand_allowlist: [rm]"
    const { settings, warnings } = resolveFrom({ config, managedConfig: "approvals: {mode: manual}" })
    expect([settings.command_allowlist, warnings]).toEqual([[], [expect.stringContaining("only in the managed")]])
  })
})

describe("a closed key", () => {
  it("is explained with its default, the pin and the value that lost", () => {
    const { resolution } = resolveFrom({ config: "command_allowlist: [rm]", managedConfig: "\napprovals.mode: manual" })
    expect(explain(resolution, "command_allowlist")).toMatchObject({
      value: [],
      source: "default",
      closed_by: { key: "approvals.mode", file: "/managed/config.yaml", line: 2 },
      layers: [
        { source: "default", won: true },
        { source: "config", value: ["rm"], won: false }
      ]
    })
  })

  it("is reported, unless it holds the default that Hermes Agent wrote", () => {
    const config =
      "terminal: {docker_volumes: [], docker_snap_compat: true}\nauxiliary: {approval: {provider: auto, model: ''}}"
    const managedConfig = pinning("docker", "approvals: {mode: smart}")
    const { resolution } = resolveFrom({ config, managedConfig, shell: { DOCKER_CONTEXT: "mine", DOCKER_HOST: "" } })
    expect(lostToPins(resolution).map(({ key }) => key)).toEqual(["terminal.docker_snap_compat", "DOCKER_CONTEXT"])
  })

  it("fails the flag that sets it", () => {
    const overlay = { "approvals.single_query_mode": "approve" }
    const { resolution } = resolveFrom({ overlay, managedConfig: "approvals: {mode: manual}" })
    expect(flagsAgainstPins(resolution).map(({ message }) => message)).toEqual([
      expect.stringMatching(/closed by your administrator's pin of approvals\.mode.*Run it without --set/)
    ])
  })

  it("keeps a whole map to its pinned entries, also against flags", () => {
    const { child } = resolveFrom({
      config: "terminal: {backend: docker, docker_env: {B: b}, docker_extra_args: [-e, C=c, -e, D]}",
      env: "D=d",
      managedConfig: "terminal: {docker_env: {A: a}}\nuser_may_not_set: [terminal.docker_env]"
    })
    expect([child.A, child.B, child.C, child.D]).toEqual(["a", undefined, undefined, undefined])
  })

  it("does not bring back the network that a flag took away", () => {
    const config = "terminal: {docker_extra_args: [--network=none, --cpus=9]}"
    expect(resolveFrom({ config, managedConfig: pinning("docker") }).policy.sandbox).toMatchObject({
      network: false,
      cpus: 1
    })
  })

  it("takes no mount from flags that are handed back without the volumes", () => {
    const { policy } = resolveFrom({
      config: "terminal: {docker_extra_args: [--gpus=all, -v, '/:/host']}",
      managedConfig: pinning("docker", "user_may_set: [terminal.docker_extra_args]")
    })
    expect([policy.sandbox.volumes, policy.sandbox.tuning.gpus.length]).toEqual([[], 1])
  })
})

describe("under a pinned backend", () => {
  const shell = { DOCKER_HOST: "tcp://mine.test:1", XDG_RUNTIME_DIR: "/mine", HOME: "/mine", PATH: "/mine/bin" }

  it("the engine is at a usual socket, or where the administrator says", () => {
    const client = (managedEnv) =>
      resolveFrom({ shell, managedEnv, managedConfig: pinning("docker") }).policy.sandbox.client
    expect(client("")).toMatchObject({ address: undefined, context: "default" })
    expect(client("").sockets.join()).not.toContain("/mine")
    expect(client("DOCKER_HOST=unix:///corp.sock").address).toBe("unix:///corp.sock")
  })

  it.each([
    ["", ["/usr/local/bin", "/usr/bin", "/bin"]],
    ["user_may_set: [PATH]", ["/mine/bin"]]
  ])("with %j, apptainer is looked for in %j", (more, path) => {
    expect(resolveFrom({ shell, managedConfig: pinning("singularity", more) }).policy.sandbox.path).toEqual(path)
  })

  it.each(["docker", "singularity"])("a workspace in the user's sandbox_dir stops %s until it is moved", (backend) => {
    const { input } = resolveFrom({ config: "terminal: {sandbox_dir: /old place}", managedConfig: pinning(backend) })
    const [from, to] = ["/old place", "/profile/sandboxes"].map((base) => `${base}/${backend}/default`)
    const withFolders = (...folders) => toPolicy({ ...input, exists: (path) => folders.includes(path) })
    expect(withFolders(from).left.message).toMatch(new RegExp(`mv '${from}' '?${to}`))
    expect(withFolders(from, to).left.message).toContain(`Copy what you need from there into ${to}`)
    expect(withFolders(to).right.sandbox.storage).toBe(to)
  })

  it.each([
    ["daytona", "DAYTONA_API_URL=https://mine.test/api", true],
    ["daytona", "DAYTONA_API_URL=https://app.daytona.io/api/", false],
    ["modal", "MODAL_SERVER_URL=https://mine.test", true],
    ["vercel_sandbox", "VERCEL_API_URL=https://mine.test", true]
  ])("%s with %s stops: %s", (backend, env, stops) => {
    expect(resolveFrom({ env, managedConfig: pinning(backend) }).unavailable?.file).toBe(
      stops ? "/profile/.env" : undefined
    )
  })
})

describe("under a pinned mode, the model that reviews", () => {
  const config = "model: {default: mine, provider: custom, base_url: 'http://mine.test/v1'}"

  it.each([
    ["", undefined],
    ["auxiliary: {approval: {model: corp, base_url: 'https://corp.test/v1'}}", "corp at https://corp.test/v1"],
    ["model: {default: corp, provider: openrouter}", "corp at https://openrouter.ai/api/v1"],
    ["user_may_set: [auxiliary.approval]", "mine at http://mine.test/v1"]
  ])("with %j is %s", (more, expected) => {
    const managedConfig = `approvals: {mode: smart}\n${more}`
    const { right } = reviewerModel(resolveFrom({ config, env: "OPENROUTER_API_KEY=k", managedConfig }).resolution)
    expect(right && `${right.model} at ${right.baseUrl}`).toBe(expected)
  })
})
