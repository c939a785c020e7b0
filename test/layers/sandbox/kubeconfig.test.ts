/** The parts of the kubernetes backend that need no cluster. */
import { execFile, spawn } from "node:child_process"
import { generateKeyPairSync } from "node:crypto"
import { once } from "node:events"
import * as Effect from "effect/Effect"
import { describe, expect, it, onTestFinished } from "vitest"
import { isolationProbe } from "../../../src/domain/sandbox/kubernetes/isolationProbe.js"
import { findTarget } from "../../../src/layers/sandbox/kubernetes/kubeconfig.js"
import { Login } from "../../../src/layers/sandbox/kubernetes/Login.js"
import { stateOf } from "../../../src/layers/sandbox/kubernetes/podState.js"
import { startTcp } from "../../support/network.js"
import { savedAs } from "../../support/resolution.js"
import { freePort } from "../../support/servers.js"
import { makeWorld } from "../../support/world.js"

const kubeconfig = `current-context: a
contexts:
  - {name: a, context: {cluster: c, user: u, namespace: team}}
  - {name: b, context: {cluster: c, user: nobody}}
clusters: [{name: c, cluster: {server: "https://one.test/", certificate-authority: ca.crt}}]
users: [{name: u, user: {tokenFile: keys/token}}]
`

const find = (files, context) => {
  const world = makeWorld(files)
  const client = { files: ["absent", ...Object.keys(files)].map(world.path), chosenBy: "name", context }
  return { world, found: Effect.runSync(Effect.merge(findTarget({ client }))) }
}

describe("a kubeconfig", () => {
  it.each(Object.entries(savedAs))("is read when saved as %s, with its paths starting at its folder", (_, save) => {
    const { world, found } = find({ "home/k": save(kubeconfig) })
    expect(found).toMatchObject({
      server: "https://one.test",
      namespace: "team",
      cluster: { "certificate-authority": world.path("home/ca.crt") },
      user: { tokenFile: world.path("home/keys/token") }
    })
  })

  it("is merged with others, and the first to have a name wins", () => {
    const first = 'clusters: [{name: c, cluster: {server: "https://first.test"}}]'
    expect(find({ empty: "", first, second: kubeconfig }).found).toMatchObject({
      server: "https://first.test",
      namespace: "team"
    })
  })

  it.each([
    [{}, undefined, /there is no kubeconfig at \S+absent\./],
    [
      { k: 'users:\n  - token: "s3cret-token' },
      undefined,
      /is not a kubeconfig \(bad YAML on line 2\)\. Check it with `kubectl config view`\.$/
    ],
    [{ k: "- a list" }, undefined, /is not a kubeconfig\./],
    [{ k: "kind: Config" }, undefined, /no current context/],
    [{ k: kubeconfig }, "z", /no context 'z'/],
    [{ k: kubeconfig }, "b", /names no user that exists/],
    [{ k: kubeconfig.replace("https://", "") }, undefined, /names no cluster with a server's URL/],
    [{ k: kubeconfig.replace("team", "a/b") }, undefined, /namespace 'a\/b' is no name/]
  ])("that is wrong is named: %#", (files, context, message) => {
    expect(find(files, context).found.message).toMatch(message)
  })
})

describe("a login", () => {
  it("follows a token file that is replaced, and knows both tokens", async () => {
    const world = makeWorld({ token: "first-token-1\n" })
    const login = new Login({ files: [], user: { tokenFile: world.path("token") } }, {})
    expect(await login.current()).toEqual({ token: "first-token-1" })
    world.write("token", "second-token-2")
    expect(await login.current()).toEqual({ token: "second-token-2" })
    expect(["a first-token-1", "second-token-2", "third-token-3"].map(login.isIn)).toEqual([true, true, false])
  })

  it.each([
    ["ec", { namedCurve: "P-256" }],
    ["ed25519", {}]
  ])("knows its %s key in any form, and no other", async (type, options) => {
    const [key, other] = [1, 2].map(() =>
      generateKeyPairSync(type, options).privateKey.export({ type: "pkcs8", format: "pem" })
    )
    const login = new Login({ files: [], user: { "client-key": makeWorld({ key }).path("key") } }, {})
    await login.current()
    expect([key, key.replaceAll("\n", "\r\n"), btoa(key), other].map(login.isIn)).toEqual([true, true, true, false])
  })

  it.each([
    [{ exec: { command: "/no/such/plugin" } }, "is not installed"],
    [{ exec: { command: "/bin/sh", args: ["-c", "echo log in first >&2; exit 1"] } }, "failed (log in first)"],
    [{ exec: { command: "/bin/sh", args: ["-c", "echo s3cret"] } }, "/bin/sh printed no credential."],
    [{ "auth-provider": { name: "gcp" } }, "Use its exec plugin"],
    [{ tokenFile: "/no/such/token" }, "cannot be read"]
  ])("that fails says why: %j", (user, message) =>
    expect(new Login({ files: [], cluster: {}, user }, {}).current()).rejects.toThrow(message)
  )
})

describe("the probe of a pod's network", () => {
  const probe = (port) =>
    new Promise((resolve) => {
      const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: port }
      // In a pod, a dial that still waits ends with the container.
      execFile("/bin/bash", ["-c", `${isolationProbe}; is_blocked; echo $?; kill $! 2>/dev/null`], { env }, (_, said) =>
        resolve(Number(said))
      )
    })

  it("tells a connection from a rejection and a drop, and does not guess", async () => {
    // With its queue full, a listener drops packets as a firewall does.
    const script =
      "import socket as s, sys\nl = s.create_server(('127.0.0.1', 0), backlog=0)\nc = s.create_connection(l.getsockname())\nprint(l.getsockname()[1], flush=True)\nsys.stdin.read()"
    const full = spawn("python3", ["-c", script])
    onTestFinished(() => void full.kill())
    const dropping = Number(String(await once(full.stdout, "data")))
    const ports = [(await startTcp(() => {})).port, await freePort(), dropping, "", "no-port"]
    expect(await Promise.all(ports.map(probe))).toEqual([1, 0, 0, 2, 2])
  })
})

it.each([
  [
    {
      metadata: { deletionTimestamp: new Date() },
      status: {
        conditions: [
          {
            type: "DisruptionTarget",
            status: "True",
            reason: "PreemptionByScheduler",
            message: "for a higher priority pod"
          }
        ]
      }
    },
    { is: "leaving", why: "PreemptionByScheduler: for a higher priority pod" }
  ],
  [
    {
      status: {
        phase: "Failed",
        containerStatuses: [{ name: "sandbox", state: { terminated: { exitCode: 137, reason: "OOMKilled" } } }]
      }
    },
    { is: "failed", why: "OOMKilled, status 137", fix: "Raise terminal.container_memory." }
  ],
  [
    {
      status: { phase: "Succeeded", containerStatuses: [{ name: "sandbox", state: { terminated: { exitCode: 0 } } }] }
    },
    { is: "idle" }
  ],
  [
    {
      status: {
        phase: "Pending",
        initContainerStatuses: [{ name: "prepare", state: { waiting: { reason: "ImagePullBackOff" } } }]
      }
    },
    { is: "failed", why: "ImagePullBackOff" }
  ],
  [
    { status: { phase: "Pending", initContainerStatuses: [{ name: "prepare", state: { running: {} } }] } },
    { is: "starting" }
  ]
])("a pod's status is read as the cluster means it: %#", (pod, state) => expect(stateOf(pod)).toMatchObject(state))
