import { describe, expect, it } from "vitest"
import { explain } from "../../../src/domain/config/explain.js"
import { pinAgainst } from "../../../src/domain/config/pins.js"
import { resolveFrom } from "../../support/resolution.js"

const yaml = (terminal) => JSON.stringify({ terminal })

const withFlags = (docker_extra_args, terminal = {}, more = {}) =>
  resolveFrom({ config: yaml({ backend: "docker", docker_extra_args, ...terminal }), ...more })

describe("docker_extra_args", () => {
  it.each([
    [["--memory=1g"]],
    [["--memory", "1g"]],
    [["--memory 1g"]],
    [["-m", "1g"]],
    [["-m1g"]],
    [["-m=2g", "-m 1g"]]
  ])("reads %j", (flags) => expect(withFlags(flags).policy.sandbox.memoryMb).toBe(1024))

  it.each([
    ["all", { count: -1 }],
    ["2", { count: 2 }],
    ['"device=0,GPU-3a"', { devices: ["0", "GPU-3a"] }]
  ])("reads --gpus %s", (text, gpus) => expect(withFlags(["--gpus", text]).policy.sandbox.tuning.gpus).toEqual([gpus]))

  it.each([
    [["--privileged"], "--privileged is not supported"],
    [["--cpus=1", "--cap-add=private"], "--cap-add is not supported"],
    [["-pprivate"], "-p is not supported"],
    [["--cpus"], "--cpus takes a number"],
    [["--memory", "private"], "--memory takes a size"],
    [["--network=container:private"], "--network takes"],
    [["-v", "/private"], "-v takes host:container"],
    [["--label=hermes.sandbox=private"], "--label takes"],
    [["--read-only", "private"], "item 2 is not a flag"],
    [["-v", "${UNSET}/private:/a"], "docker_extra_args refers to a variable that is not set"]
  ])("refuses %j, and quotes no value", (flags, cause) => {
    const { message } = withFlags(flags).unavailable
    expect(message).toContain(cause)
    expect(message).toContain("config.yaml:1")
    expect(message).not.toContain("private")
  })

  it("means nothing to another backend", () => {
    const { settings, policy } = withFlags(["--cpus=9"], { backend: "local" })
    expect([settings["terminal.container_cpu"], policy.warnings]).toEqual([1, []])
  })

  it("beats the setting, and is shown as the winner", () => {
    const { resolution, policy } = withFlags(["--cpus=3"], { container_cpu: 2 })
    const { value, layers } = explain(resolution, "terminal.container_cpu")
    expect([value, policy.sandbox.cpus]).toEqual([3, 3])
    expect(layers.at(-1)).toMatchObject({ via: "--cpus", file: "/profile/config.yaml", won: true })
  })

  it("warns of each flag that loses to a pin, and keeps the others", () => {
    const managedConfig = yaml({ container_cpu: 2, container_memory: 1024, docker_network: true })
    const { policy } = withFlags(["--cpus=3", "-m=1g", "--net=host", "--read-only"], {}, { managedConfig })
    expect(policy.sandbox).toMatchObject({ cpus: 2, tuning: { networkName: undefined, readOnly: true } })
    expect(policy.warnings).toEqual([
      expect.stringMatching(/--cpus .* no effect: terminal\.container_cpu is managed/),
      expect.stringMatching(/--network .* no effect: terminal\.docker_network is managed/)
    ])
  })

  it("holds against the user's settings when it is pinned itself", () => {
    const managedConfig = yaml({
      docker_extra_args: ["--cpus=2", "--network=none", "-u=7", "-e=A=pinned", "-v=./rules:/rules:ro"]
    })
    const mine = {
      container_cpu: 8,
      docker_network: true,
      docker_run_as_host_user: true,
      docker_forward_env: ["A"],
      docker_volumes: ["/x:/rules", "/x:/rules/below", "./own:/own"]
    }
    const { policy, child, resolution } = withFlags(["--gpus=all"], mine, { managedConfig, shell: { A: "mine" } })
    expect(policy.sandbox).toMatchObject({
      cpus: 2,
      network: false,
      user: "7",
      tuning: { gpus: [] },
      volumes: [{ source: "/project/own" }, { source: "/managed/rules" }]
    })
    expect(child.A).toBe("pinned")
    expect(pinAgainst(resolution.managed, "terminal.container_cpu")?.file).toBe("/managed/config.yaml")
  })

  it("grants variables as the settings do, and keeps their values out of the spec and of what is shown", () => {
    const env = "B=granted\nOPENAI_API_KEY=provider-key-1"
    const flags = ["--env=PASSWORD=hunter", "-e", "B", "-e", "OPENAI_API_KEY"]
    const { child, policy, resolution } = withFlags(flags, {}, { env })
    expect([child.PASSWORD, child.B, child.OPENAI_API_KEY]).toEqual(["hunter", "granted", undefined])
    expect(JSON.stringify([policy.sandbox, explain(resolution, "terminal")])).not.toMatch(/hunter|granted/)
  })
})
