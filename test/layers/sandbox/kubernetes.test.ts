/** The backend and the chart on a real API server. Unless a test says otherwise, `hermes` is the chart's service account. */
import { createHash, randomBytes } from "node:crypto"
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import * as BackendsBuiltIn from "../../../src/layers/sandbox/BackendsBuiltIn.js"
import { installationOf } from "../../../src/layers/sandbox/claims.js"
import { podManifest } from "../../../src/layers/sandbox/kubernetes/manifests.js"
import * as SandboxFilesHost from "../../../src/layers/sandbox/SandboxFilesHost.js"
import { showPolicy, verifyPolicy } from "../../../src/programs/policy/showPolicy.js"
import { pruneSandboxes } from "../../../src/programs/sandbox/pruneSandboxes.js"
import { surveySandboxes } from "../../../src/programs/sandbox/surveySandboxes.js"
import { conforms } from "../../support/conformance.js"
import { canStartCluster, releaseNamespace, sandboxNamespace, startCluster } from "../../support/kubernetes/cluster.js"
import { adminToken } from "../../support/kubernetes/controlPlane.js"
import { gatewayPod } from "../../support/kubernetes/gatewayPod.js"
import { unenforced } from "../../support/kubernetes/standInNode.js"
import { routedNetwork, startTcp } from "../../support/network.js"
import { resolveFrom } from "../../support/resolution.js"
import { isLong } from "../../support/size.js"
import { startSite } from "../../support/web.js"
import { bubblewrap, docker, eventually, makeWorld } from "../../support/world.js"

const values = {
  image: "hermes:test",
  replicas: 2,
  profiles: {
    work: { replica: 1, secret: "work", config: { terminal: { env_passthrough: ["GREETING"] } } },
    home: { replica: 0 }
  },
  policy: { terminal: { kubernetes_image: docker?.image, container_persistent: false } }
}

describe.skipIf(!canStartCluster())("the kubernetes backend", () => {
  let cluster: Awaited<ReturnType<typeof startCluster>>
  beforeAll(async () => {
    cluster = await startCluster(values)
  }, 180_000)
  afterAll(() => cluster?.stop())

  const variables = () => ({
    TERMINAL_ENV: "kubernetes",
    KUBECONFIG: cluster.asGateway,
    TERMINAL_KUBERNETES_IMAGE: docker.image
  })
  const objects = (kind, namespace = sandboxNamespace) => `/api/v1/namespaces/${namespace}/${kind}`
  const policies = (namespace) => `/apis/networking.k8s.io/v1/namespaces/${namespace}/networkpolicies`
  const all = async (kind, namespace) =>
    (await cluster.api("GET", objects(kind, namespace))).items.filter(({ metadata }) => !metadata.deletionTimestamp)

  /** A profile on the cluster. `made` lists only the objects that have come since. */
  const open = async (terminal = {}, { files, network, env, settings } = {}) => {
    const world = makeWorld(files, { ...variables(), ...env })
    const configure = (next, more = settings) =>
      world.write("hermes/config.yaml", JSON.stringify({ terminal: next, ...more }))
    configure(terminal)
    const before = [...(await all("pods")), ...(await all("persistentvolumeclaims"))].map(
      ({ metadata }) => metadata.uid
    )
    const made = async (kind) => (await all(kind)).filter(({ metadata }) => !before.includes(metadata.uid))
    return { world, configure, made, ...world.library({ network }) }
  }
  const throwaway = { container_persistent: false }

  conforms("kubernetes", variables)

  it("runs commands in a restricted pod, whose only network is the proxy", async () => {
    const [site, database] = [await startSite(() => "page\n"), await startTcp((socket) => socket.end("answer\n"))]
    const network = routedNetwork({ 80: site, 5432: database }, { "db.internal": ["10.0.0.5"] })
    const settings = { network: { mode: "allowlist", allow: ["a.test", "db.internal:5432"] } }
    const terminal = { ...throwaway, container_cpu: 2, container_memory: 1000, env_passthrough: ["GRANTED"] }
    const { sh, run, made, runtime } = await open(terminal, { network, settings, env: { GRANTED: "a-granted-value" } })
    const facts = "echo $(id -u) $HOME $PWD $GRANTED $(stat -c %u ~ .); grep -E 'CapEff|NoNewPrivs' /proc/self/status"
    expect((await sh(facts)).stdout).toBe(
      "1000 /home/hermes /workspace a-granted-value 1000 1000\nCapEff:\t0000000000000000\nNoNewPrivs:\t1\n"
    )
    expect((await sh("wget -qO- http://a.test/; cat </dev/tcp/db.internal/5432")).stdout).toBe("page\nanswer\n")
    expect((await sh("wget -qO- http://b.test/")).stderr).toContain("may not connect to b.test:80")
    const data = randomBytes(12 * 2 ** 20)
    const stdin = (async function* () {
      yield data
    })()
    expect((await sh("sleep 0.2; sha256sum", { stdin })).stdout).toContain(
      createHash("sha256").update(data).digest("hex")
    )

    const targets = { canary: "/no/such/file", port: database.port, greeting: "answer", home: "/", stores: [] }
    const shown = showPolicy({ surface: "exec", program: undefined, exists: () => false })
    const verified = await run(Effect.flatMap(shown, (each) => verifyPolicy(each, targets)))
    expect(verified.filter(({ holds }) => !holds)).toEqual([])
    expect(verified).toContainEqual({ claim: "cannot dial the cluster's API server", holds: true })

    const [pod] = await made("pods")
    expect(pod.spec.volumes.map(({ name }) => name)).toEqual(["files", "tmp"])
    expect(pod.spec.containers[0].resources).toEqual({
      limits: { cpu: "2", memory: "1000Mi", "ephemeral-storage": "50Gi" },
      requests: { cpu: "200m", memory: "100Mi", "ephemeral-storage": "0" }
    })
    expect(JSON.stringify([pod, cluster.audited()])).not.toMatch(/a-granted-value|sha256sum/)
    // The same admission refuses the same pod with a little less.
    const { nodeName: _, ...spec } = {
      ...pod.spec,
      securityContext: { ...pod.spec.securityContext, seccompProfile: null }
    }
    await expect(
      cluster.api("POST", `${objects("pods")}?dryRun=All`, { metadata: { name: "lax" }, spec })
    ).rejects.toThrow(/violates PodSecurity \\"restricted/)
    await runtime.dispose()
    expect(await made("pods")).toEqual([])
  })

  it("keeps a profile's files through another process, an eviction and other settings, and lists and prunes them", async () => {
    const { world, sh, made, configure, runtime } = await open()
    await sh("echo kept >file; echo also >~/file; touch /tmp/same-pod")
    await runtime.dispose()
    const next = world.library()
    expect((await next.sh("ls /tmp")).stdout).toBe("same-pod\n")

    const [pod] = await made("pods")
    const refusal = next.refusal("echo ran >>log; sleep 300")
    await eventually(async () => (await next.sh("cat log", { session: "other" })).stdout === "ran\n")
    await cluster.node.evict(pod, "The node was low on resource: memory.")
    expect((await refusal).message).toMatch(
      /outcome is unknown. The pod \S+ ended: Evicted: The node was low on resource: memory. Check/
    )
    expect((await next.sh("cat file ~/file log; ls /tmp")).stdout).toBe("kept\nalso\nran\n")
    expect(next.warnings).toEqual([expect.stringMatching(/had ended \(Evicted: .*on the same volume claim/)])

    configure({ container_memory: 512 }, { network: { mode: "open" } })
    const dial = "cat file; : </dev/tcp/$KUBERNETES_SERVICE_HOST/$KUBERNETES_SERVICE_PORT && echo open"
    expect((await next.sh(dial)).stdout).toBe("kept\nopen\n")

    const managing = (use) =>
      world
        .library()
        .runtime.runPromise(
          Effect.flatMap(surveySandboxes(false), use).pipe(
            Effect.scoped,
            Effect.provide([SandboxFilesHost.layer, BackendsBuiltIn.layer])
          )
        )
    const listed = () =>
      managing(({ sandboxes }) => Effect.succeed(sandboxes.map(({ record, held }) => [record.state, held])))
    const prune = (agrees) =>
      managing((survey) =>
        pruneSandboxes(survey, { dryRun: false, workspaces: false, confirm: () => Effect.succeed(agrees) })
      ).then(({ sandboxes }) => sandboxes.map(({ result }) => result))
    expect(await listed()).toEqual([
      ["running", true],
      ["running", true]
    ])
    expect(await prune(true)).toEqual(["in use", "in use"])
    await next.runtime.dispose()
    await managing(({ sandboxes }) => Effect.forEach(sandboxes, ({ inventory, record }) => inventory.stop(record)))
    expect([await made("pods"), await listed(), await prune(false)]).toEqual([
      [],
      [["stopped", false]],
      ["not confirmed"]
    ])
    expect((await made("persistentvolumeclaims")).map(({ spec }) => spec.resources.requests.storage)).toEqual(["10Gi"])
    expect([await prune(true), await made("persistentvolumeclaims")]).toEqual([["done"], []])
  })

  it("lets an idle pod end by itself, and deletes what a killed process left", async () => {
    const { world, sh, made, warnings } = await open({ lifetime_seconds: 1 })
    const { sandbox } = resolveFrom({ config: "terminal: {backend: kubernetes, container_persistent: false}" }).policy
    const orphanOf = async (installation, digest) => {
      const { metadata, spec } = podManifest(sandbox, { installation, digest, owner: "default" })
      await cluster.api("POST", objects("pods"), { metadata, spec: { ...spec, schedulerName: "none" } })
    }
    await orphanOf(installationOf({ uid: process.getuid(), root: world.path("hermes") }), "ours")
    await orphanOf("another", "theirs")
    const phases = async () => (await made("pods")).map(({ metadata, status }) => `${metadata.name} ${status.phase}`)
    await sh("echo kept >file; touch /tmp/first-pod")
    await eventually(async () => (await phases()).some((each) => each.endsWith("Succeeded")))
    expect((await phases()).filter((each) => each.endsWith("Pending"))).toEqual(["hermes-theirs Pending"])
    // The eviction above has had a pod replaced already.
    if (isLong) expect([(await sh("cat file; ls /tmp")).stdout, warnings]).toEqual(["kept\n", []])
  })

  it("gives the cluster's own reason for a pod that does not start or is not cut off, and leaves nothing behind", async () => {
    await cluster.api("POST", "/apis/node.k8s.io/v1/runtimeclasses", { metadata: { name: "gvisor" }, handler: "runsc" })
    await cluster.addNamespace(unenforced)
    // Only the administrator may make a policy there.
    const lax = { kubernetes_namespace: unenforced, kubernetes_kubeconfig: cluster.admin, kubernetes_start_timeout: 20 }
    const brief = { kubernetes_start_timeout: 1.5 }
    const cases = [
      [{ ...throwaway, ...lax }, /does not enforce its NetworkPolicy, since it could reach 127.0.0.1:\d+. Install/],
      [
        { ...throwaway, kubernetes_image: "no/such:image" },
        /did not start: ErrImagePull: pull access denied for no\/such:image/
      ],
      [
        { ...throwaway, ...brief, container_memory: 900_000 },
        /still pending after \S+ s \(Unschedulable: 0\/1 nodes .*Insufficient memory/
      ],
      [
        { ...brief, kubernetes_storage_class: "fast" },
        /ProvisioningFailed: storageclass "fast" not found.*kubernetes_storage_class/
      ],
      [
        { ...throwaway, ...brief, kubernetes_runtime_class: "gvisor" },
        /FailedCreatePodSandBox: no runtime for "gvisor"/
      ],
      [{ ...throwaway, kubernetes_runtime_class: "kata" }, /could not create the pod .*RuntimeClass "kata" not found/],
      [{ kubernetes_namespace: releaseNamespace }, /cannot list resource "networkpolicies".*Grant the role/]
    ]
    const profiles = await Promise.all(cases.map(([terminal]) => open(terminal)))
    // On a busy machine the cluster may need longer to give its reason.
    const refusalOf = async (
      { refusal, configure },
      [terminal, reason],
      seconds = terminal.kubernetes_start_timeout
    ) => {
      configure({ ...terminal, kubernetes_start_timeout: seconds })
      const found = await refusal("true")
      return reason.test(found.message) || !(seconds <= 20)
        ? found
        : refusalOf({ refusal, configure }, [terminal, reason], seconds * 4)
    }
    const refusals = await Promise.all(profiles.map((profile, at) => refusalOf(profile, cases[at])))
    expect(refusals.map(({ _tag, message }) => [_tag, message])).toEqual(
      cases.map(([, reason]) => ["BackendFailed", expect.stringMatching(reason)])
    )
    expect([await profiles[0].made("pods"), await profiles[0].made("persistentvolumeclaims")]).toEqual([[], []])
    const { items } = await cluster.api("GET", policies(unenforced))
    expect([items.map(({ spec }) => spec), await all("pods", unenforced)]).toEqual([
      [{ podSelector: { matchLabels: { "hermes.network": "isolated" } }, policyTypes: ["Ingress", "Egress"] }],
      []
    ])
  })

  it("runs nothing while another NetworkPolicy would let the pod out", async () => {
    const podSelector = { matchExpressions: [{ key: "app", operator: "NotIn", values: ["database"] }] }
    const spec = { podSelector, policyTypes: ["Egress"], egress: [{ ports: [{ port: 53 }] }] }
    await cluster.api("POST", policies(sandboxNamespace), { metadata: { name: "allow-dns" }, spec })
    onTestFinished(async () => void (await cluster.api("DELETE", `${policies(sandboxNamespace)}/allow-dns`)))
    const { refusal, made } = await open()
    expect((await refusal("true")).message).toContain(
      "the NetworkPolicy allow-dns in hermes-sandboxes lets sandboxes past the proxy"
    )
    expect(await made("pods")).toEqual([])
  })

  it("logs in through a credential plugin, and gives no command that login", async () => {
    const credential = (token) => JSON.stringify({ kind: "ExecCredential", status: { token } })
    const exec = {
      apiVersion: "client.authentication.k8s.io/v1",
      command: "./login",
      env: [{ name: "OWN", value: "1" }]
    }
    const files = {
      "hermes/cluster": cluster.kubeconfig({ exec }, sandboxNamespace),
      // Its first token is one that the server no longer takes.
      "hermes/login": `#!/bin/sh\n[ -e $0.env ] && echo '${credential(cluster.token)}' || echo '${credential("stale-token")}'; env >$0.env`,
      "hermes/copy": `token: ${cluster.token}`,
      "hermes/other": "another secret"
    }
    const terminal = {
      ...throwaway,
      kubernetes_kubeconfig: "../hermes/cluster",
      credential_files: ["cluster", "copy", "other"]
    }
    const env = { OPENAI_API_KEY: "sk-0123456789abcdefghij", AWS_PROFILE: "work", COPY: cluster.token }
    const { world, sh, refusal, warnings, configure } = await open(terminal, { files, env })
    fs.chmodSync(world.path("hermes/login"), 0o700)
    expect((await sh("ls ~/.hermes")).stdout).toBe("other\n")
    expect(warnings).toEqual(["cluster", "copy"].map((name) => expect.stringContaining(`"${name}" is not passed`)))
    const seen = world.read("hermes/login.env")
    expect([/^OWN=1$/m, /^AWS_PROFILE=work$/m, /"interactive":false/, /OPENAI/].map((each) => each.test(seen))).toEqual(
      [true, true, true, false]
    )
    configure({ ...terminal, env_passthrough: ["COPY"] })
    expect((await refusal("echo $COPY")).message).toContain("COPY holds the login that this backend itself uses")
  })

  it("names a refused login and a server that is down, and shows no token", async () => {
    const wrong = cluster.kubeconfig({ token: `${adminToken}-wrong` })
    const messages = []
    for (const text of [wrong, wrong.replace(cluster.server, "https://127.0.0.1:1")]) {
      const { refusal } = await open({ kubernetes_kubeconfig: "~/cluster" }, { files: { "home/cluster": text } })
      messages.push((await refusal("true")).message)
    }
    expect(messages).toEqual([
      expect.stringMatching(/refused the login from \S+\/home\/cluster. Renew it.$/),
      expect.stringMatching(/no usable answer from the cluster at https:\/\/127.0.0.1:1 .*ECONNREFUSED/)
    ])
    expect(messages.join()).not.toContain(adminToken)
  })

  describe("the chart", () => {
    it.skipIf(!bubblewrap)(
      "starts a gateway that serves its own profiles, reaches the cluster from inside, and drains",
      async () => {
        const secret = { metadata: { name: "work" }, stringData: { ".env": "GREETING=hello\n" } }
        await cluster.api("POST", objects("secrets", releaseNamespace), secret)
        // An earlier release gave this replica a profile that is now another's.
        const world = makeWorld({ "data/hermes/profiles/home/memory": "kept" })
        fs.symlinkSync("/run/secrets/hermes/1/home/config.yaml", world.path("data/hermes/profiles/home/config.yaml"))
        const pod = await gatewayPod(cluster, world, "hermes-1")
        const volumes = [...pod.spec.volumes, { name: "data", persistentVolumeClaim: { claimName: "data-hermes-1" } }]
        await cluster.api("POST", `${objects("pods", releaseNamespace)}?dryRun=All`, {
          metadata: { name: "hermes-1" },
          spec: { ...pod.spec, volumes }
        })
        const gateway = pod.start()
        await Promise.race([gateway, eventually(async () => (await pod.probe("readinessProbe")) === 200)])
        expect([await pod.probe("startupProbe"), await pod.probe("livenessProbe")]).toEqual([200, 200])
        const state = JSON.parse(world.read("data/hermes/gateway_state.json"))
        expect([state.served_profiles, world.read("data/hermes/retired/home/memory")]).toEqual([
          ["default", "work"],
          "kept"
        ])
        expect(await pod.run("hermes", "-p", "work", "exec", "--", "echo $GREETING $(id -u) $PWD")).toEqual({
          status: 0,
          stdout: "hello 1000 /workspace\n",
          stderr: ""
        })
        expect((await pod.run("hermes", "-p", "work", "exec", "--backend", "local", "--", "true")).stderr).toContain(
          "administrator"
        )
        process.kill(state.pid, "SIGTERM")
        expect(await gateway).toMatchObject({ status: 0, stderr: expect.stringContaining("gets 60 s to finish") })
        expect(pod.spec.terminationGracePeriodSeconds).toBe(90)
      }
    )

    it.each([
      [{ profiles: { work: { replica: 2 } } }, "profiles.work.replica is 2, but the last replica is 1"],
      [{ profiles: { work: {} } }, "profiles.work needs a `replica`"],
      [{ sandboxes: { namespace: releaseNamespace } }, "could then read the profiles' Secrets"],
      [{ policy: { terminal: { backend: "local" } } }, "The chart sets policy.terminal.backend itself"]
    ])("refuses %j", (change, message) =>
      expect(cluster.helm("template", { ...values, ...change })).rejects.toThrow(message)
    )

    // It reads what the tests above asked for.
    it("grants all that the backend asked of the API server, and nothing else", async () => {
      const { rules } = await cluster.api(
        "GET",
        `/apis/rbac.authorization.k8s.io/v1/namespaces/${sandboxNamespace}/roles/hermes`
      )
      const granted = rules.flatMap(({ resources, verbs }) =>
        resources.flatMap((name) => verbs.map((verb) => `${verb} ${name}`))
      )
      const asked = cluster.audited().filter(({ objectRef }) => objectRef.namespace === sandboxNamespace)
      const used = asked.map(
        ({ verb, objectRef: { resource, subresource } }) => `${verb} ${resource}${subresource ? `/${subresource}` : ""}`
      )
      // From 1.35 the server checks this too, for the same request.
      expect([...new Set([...used, "create pods/exec"])].sort()).toEqual(granted.sort())
      expect(asked.filter(({ annotations }) => annotations["authorization.k8s.io/decision"] !== "allow")).toEqual([])
      const { items } = await cluster.api("GET", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings")
      expect(items.filter(({ subjects }) => subjects?.some(({ name }) => name === "hermes"))).toEqual([])
      expect(cluster.node.faults).toEqual([])
    })
  })
})
