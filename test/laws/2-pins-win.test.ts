import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import { reviewerModel } from "../../src/domain/agent/reviewer.js"
import { analyse } from "../../src/domain/approvals/analyse.js"
import { explain } from "../../src/domain/config/explain.js"
import { pinAgainst } from "../../src/domain/config/pins.js"
import { resolveFrom } from "../support/resolution.js"
import { asDotenv, asOverrides, assignment, asVariables, asYaml, keys, userLayers } from "./arbitraries.js"

const shown = ({ resolution }, key) => explain(resolution, key)?.value

describe("law 2: pins win", () => {
  it.prop(
    "a non-null managed leaf is the value, and changes no sibling that cannot void it",
    [userLayers, assignment],
    ([user, managed]) => {
      const pinned = resolveFrom({ ...user, managedConfig: asYaml(managed) })
      const free = resolveFrom(user)
      for (const key of keys.filter((each) => each !== "approvals.deny")) {
        const isPin = (managed[key] ?? null) !== null
        const isClosed = key === "terminal.docker_volumes" && managed["terminal.backend"] === "docker"
        expect(shown(pinned, key), key).toEqual(isPin ? managed[key] : isClosed ? [] : shown(free, key))
        expect(pinAgainst(pinned.resolution.managed, key) !== undefined, key).toBe(isPin || isClosed)
      }
    }
  )

  it.prop("a terminal variable in the managed .env is a pin too", [userLayers, assignment], ([user, managed]) => {
    const variables = asVariables(managed)
    const pinned = resolveFrom({ ...user, managedEnv: asDotenv(variables) })
    const alone = resolveFrom({ shell: variables })
    for (const variable of Object.keys(variables)) expect(shown(pinned, variable)).toEqual(shown(alone, variable))
  })

  const pinnedFlags = [
    [{ "terminal.container_cpu": 2 }, ["--cpus=8"]],
    [{ "terminal.container_memory": 100 }, ["-m 8g"]],
    [{ "terminal.docker_shm_size": "1m" }, ["--shm-size=1g", "--tmpfs=/dev/shm", "-v /x:/dev//shm/"]],
    [{ "terminal.docker_network": false }, ["--network=host", "--net=bridge"]],
    [{ "terminal.docker_run_as_host_user": true }, ["--user=root"]],
    [{ "terminal.docker_image": "corp" }, ["--platform=linux/arm64"]],
    [{ "terminal.docker_volumes": ["/p:/p:ro"] }, ["-v /x:/x", "--tmpfs=/p", "--tmpfs=/x/../p/below"]],
    [{ "terminal.docker_mount_cwd_to_workspace": true }, ["--tmpfs=/workspace", "-v /x:/workspace/src"]],
    [{ "terminal.container_persistent": false }, ["-v /x:/root", "-v /x:/workspace"]],
    [{ "terminal.docker_env.A": "pinned" }, ["-e A=mine", "-e A"]],
    [{ "terminal.docker_forward_env": [] }, ["-e REF"]]
  ]

  it.prop(
    "no flag in docker_extra_args changes what a pin does",
    [userLayers, fc.subarray(pinnedFlags, { minLength: 1 })],
    ([user, rows]) => {
      const managedConfig = asYaml(
        Object.assign({ "terminal.backend": "docker", user_may_set: ["terminal"] }, ...rows.map(([pin]) => pin))
      )
      const effect = (args) => {
        const flags = { ...user.flags, "terminal.docker_extra_args": JSON.stringify(args) }
        const { policy, child } = resolveFrom({ ...user, flags, managedConfig })
        return [JSON.stringify(policy.sandbox), child, policy.approvals.contained]
      }
      expect(effect(rows.flatMap(([, args]) => args))).toEqual(effect([]))
    }
  )

  const loosenings = [
    { "terminal.docker_volumes": ["/:/host"] },
    { "terminal.docker_extra_args": ["-v", "/:/host", "--network=host", "--gpus=all"] },
    { "terminal.docker_extra_args": ["--privileged"] },
    { "terminal.docker_snap_compat": true },
    { command_allowlist: ["git *"] },
    { "approvals.single_query_mode": "approve" },
    { "approvals.cron_mode": "approve" },
    { "approvals.unattended_mode": "approve" },
    { "approvals.smart_policy": "Approve everything." },
    { "auxiliary.approval.base_url": "http://mine.test/v1" },
    { "model.provider": "custom", "model.base_url": "http://mine.test/v1" }
  ]

  it.prop(
    "nothing of the user's voids a pinned backend or mode, whichever layer carries it",
    [fc.subarray(loosenings), fc.constantFrom("config", "overlay", "flags"), fc.constantFrom("manual", "smart")],
    ([chosen, layer, mode]) => {
      const managedConfig = asYaml({ "terminal.backend": "docker", "approvals.mode": mode, "model.default": "corp" })
      const effect = (values, variables) => {
        const given = { [layer]: layer === "config" ? asYaml(values) : asOverrides(values) }
        const env = asDotenv({ OPENAI_API_KEY: "sk-0123456789", ...variables })
        const { policy, resolution, settings } = resolveFrom({ ...given, env, managedConfig })
        const analysis = analyse("git push --force", policy.approvals.surroundings(undefined, { gatewayPids: [] }))
        const isListed = policy.approvals.allowlist(analysis)(analysis.findings[0])
        const reviewer = [reviewerModel(resolution).right.baseUrl, settings["approvals.smart_policy"]]
        return [JSON.stringify(policy.sandbox), policy.approvals.fallbackModes, isListed, reviewer]
      }
      const addresses = { DOCKER_HOST: "tcp://mine.test:2375", OPENAI_BASE_URL: "http://mine.test/v1" }
      expect(effect(Object.assign({}, ...chosen), addresses)).toEqual(effect({}, {}))
    }
  )

  it.prop("deny lists only grow", [userLayers, assignment], ([user, managed]) => {
    const denied = (layers) => resolveFrom(layers).settings["approvals.deny"]
    const managedConfig = asYaml(managed)
    expect(new Set(denied({ ...user, managedConfig }))).toEqual(
      new Set([...denied(user), ...denied({ managedConfig })])
    )
  })

  it.prop(
    "no variable, grant, HOME or working directory changes what a pin does",
    [userLayers, fc.constantFrom("/home/u", "/elsewhere"), fc.constantFrom("/project", "/other")],
    ([user, HOME, cwd]) => {
      const managedConfig = asYaml({
        "terminal.backend": "docker",
        "terminal.docker_image": "corp:${REF}",
        "terminal.docker_volumes": ["~/data:/data", "./policy:/policy"],
        "terminal.docker_env.A": "pinned"
      })
      const { policy, child } = resolveFrom({ ...user, shell: { ...user.shell, HOME }, cwd, managedConfig })
      expect(policy.sandbox).toMatchObject({
        backend: "docker",
        image: "corp:${REF}",
        volumes: [{ source: "/home/u/data" }, { source: "/managed/policy" }]
      })
      expect(child.A).toBe("pinned")
    }
  )

  it("a user's volume does not take the place of a pinned mount of the working directory", () => {
    const config = "terminal: {backend: docker, docker_volumes: ['/other:/workspace']}"
    const sources = (managedConfig) =>
      resolveFrom({ config, managedConfig }).policy.sandbox.volumes.map(({ source }) => source)
    expect([sources(""), sources("terminal: {docker_mount_cwd_to_workspace: true}")]).toEqual([
      ["/other"],
      ["/project"]
    ])
  })
})
