import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { judgePath } from "../../../src/domain/files/judgePath.js"
import { identityOf } from "../../../src/domain/sandbox/SandboxSpec.js"
import { resolveFrom } from "../../support/resolution.js"

const on = (terminal = {}, rest = {}) => JSON.stringify({ terminal: { backend: "kubernetes", ...terminal }, ...rest })

describe("the kubernetes backend's settings", () => {
  it.each([
    [{ config: on() }, "default", ["/home/u/.kube/config"]],
    [{ config: on(), shell: { KUBECONFIG: "a::~/b" } }, "name", ["/project/a", "/home/u/b"]],
    [{ config: on({ kubernetes_kubeconfig: "/own" }), shell: { KUBECONFIG: "/a" } }, "name", ["/own"]],
    [{ config: on({ kubernetes_kubeconfig: "/own" }), managedEnv: "KUBECONFIG=fleet" }, "name", ["/managed/fleet"]],
    [{ config: on(), project: "KUBECONFIG=/project/cluster" }, "default", ["/home/u/.kube/config"]],
    [{ config: on(), shell: { KUBECONFIG: "/a" }, launch: false }, "default", ["/home/u/.kube/config"]],
    [{ managedConfig: on(), config: on({ kubernetes_kubeconfig: "/own" }), env: "KUBECONFIG=/a" }, "pin", []],
    [{ managedConfig: on({ kubernetes_kubeconfig: "fleet" }), env: "KUBECONFIG=/a" }, "name", ["/managed/fleet"]],
    [{ managedConfig: on({}, { user_may_set: ["KUBECONFIG"] }) }, "default", ["/home/u/.kube/config"]]
  ])("finds the kubeconfig for %j", (sources, chosenBy, files) => {
    expect(resolveFrom(sources).policy.sandbox.client).toMatchObject({ chosenBy, files })
  })

  it("under a pin, leaves the user no say in where or in what the pod runs", () => {
    const names = ["context", "namespace", "runtime_class", "storage_class"]
    const config = on(Object.fromEntries(names.map((name) => [`kubernetes_${name}`, "mine"])))
    expect(JSON.stringify(resolveFrom({ config }).policy.sandbox).match(/mine/g)).toHaveLength(4)
    expect(JSON.stringify(resolveFrom({ config, managedConfig: on() }).policy.sandbox)).not.toContain("mine")
  })

  it.each([
    [undefined, { network: false, proxied: true }],
    ["allowlist", { network: false, proxied: true }],
    ["off", { network: false, proxied: undefined }],
    ["open", { network: true, proxied: undefined }]
  ])("gives a pod a route only if network.mode is open: %s", (mode, access) => {
    const { network, proxied } = resolveFrom({ config: on({}, { network: { mode } }) }).policy.sandbox
    expect({ network, proxied }).toEqual(access)
  })

  it.each([
    ["kubernetes_user", 0],
    ["kubernetes_user", 1.5],
    ["kubernetes_namespace", "../kube-system"],
    ["kubernetes_runtime_class", "gVisor"],
    ["kubernetes_volume_size", "10"],
    ["kubernetes_request_share", 2]
  ])("runs nothing with %s: %s", (key, value) => {
    expect(resolveFrom({ config: on({ [key]: value }) }).unavailable.message).toContain(`terminal.${key}`)
  })

  it("keeps the pod when only the patience or a variable changes", () => {
    const identity = (sources) => JSON.stringify(identityOf(resolveFrom(sources).policy.sandbox))
    expect(identity({ config: on({ kubernetes_start_timeout: 9 }), env: "A=1" })).toBe(identity({ config: on() }))
    expect(identity({ config: on({ kubernetes_user: 9 }) })).not.toBe(identity({ config: on() }))
  })

  it("gives a credential plugin no secret of the profile, and nothing of a project", () => {
    const { client } = resolveFrom({
      config: on(),
      shell: { AWS_SECRET_ACCESS_KEY: "from-the-shell", OPENAI_API_KEY: "sk-0123456789abcdefghij" },
      env: "AWS_PROFILE=work\nDB_PASSWORD=hunter22",
      project: "AWS_REGION=elsewhere"
    }).policy.sandbox
    expect(Object.keys(Redacted.value(client.pluginEnvironment)).filter((name) => !name.startsWith("HERMES"))).toEqual([
      "AWS_SECRET_ACCESS_KEY",
      "AWS_PROFILE"
    ])
  })

  it("keeps the kubeconfig from file tools, delivery and the bubblewrap backend, wherever it lies", () => {
    const site = { home: "/home/u", accountHome: "/home/u", homes: [], links: [] }
    const verdicts = (sources) =>
      ["read", "write", "deliver"].map(
        (access) =>
          judgePath(access, { written: "/srv/k", real: "/srv/k" }, site, resolveFrom(sources).policy.files).verdict
      )
    const elsewhere = { config: on({ backend: "bubblewrap", kubernetes_kubeconfig: "/srv/k" }) }
    expect(verdicts({ config: on(), env: "KUBECONFIG=/srv/k" })).toEqual(["block", "block", "block"])
    expect(verdicts(elsewhere)).toEqual(["block", "block", "block"])
    expect(verdicts({ config: on() })).toEqual(["allow", "allow", "allow"])
    expect(resolveFrom(elsewhere).policy.sandbox.logins).toEqual(["/srv/k"])
  })
})
