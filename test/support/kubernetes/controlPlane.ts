/** The real etcd, API server and scheduler, on loopback. Each is stopped by its process id. There is no kubelet. */
import { spawn } from "node:child_process"
import { generateKeyPairSync } from "node:crypto"
import { once } from "node:events"
import * as fs from "node:fs"
import { Agent, request } from "node:https"
import { createInterface } from "node:readline"
import { text } from "node:stream/consumers"
import { setTimeout as sleep } from "node:timers/promises"
import { findProgram, freePort } from "../servers.js"

export const programs = ["etcd", "kube-apiserver", "kube-scheduler", "helm"]

export const adminToken = "admin-token-0123456789"

export const startControlPlane = async () => {
  const directory = fs.mkdtempSync("/tmp/hermes-k8s-")
  const [port, etcdPort, peerPort] = await Promise.all([freePort(), freePort(), freePort()])
  const [server, etcd, peer] = [
    `https://127.0.0.1:${port}`,
    `http://127.0.0.1:${etcdPort}`,
    `http://127.0.0.1:${peerPort}`
  ]
  const children = []
  const launch = (commandLine) => {
    const [name, ...flags] = commandLine.trim().split(/\s+/)
    const log = fs.openSync(`${directory}/${name}.log`, "w")
    // They live briefly, so they need not spend time on collecting garbage.
    children.push(spawn(findProgram(name), flags, { env: { GOGC: "400" }, stdio: ["ignore", log, log] }))
    fs.closeSync(log)
  }
  const agent = new Agent({ keepAlive: true })
  const stop = async () => {
    agent.destroy()
    for (const child of children.reverse()) if (child.kill("SIGKILL")) await once(child, "exit")
    fs.rmSync(directory, { recursive: true, force: true })
  }

  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" })
  fs.writeFileSync(`${directory}/accounts.key`, privateKey.export({ type: "sec1", format: "pem" }))
  fs.writeFileSync(`${directory}/tokens`, `${adminToken},admin,1,system:masters\n`)
  const rules = [{ level: "Metadata", userGroups: ["system:serviceaccounts"], omitStages: ["RequestReceived"] }]
  fs.writeFileSync(`${directory}/audit.json`, JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }))
  launch(`etcd --data-dir ${directory}/etcd --listen-client-urls ${etcd} --advertise-client-urls ${etcd}
    --listen-peer-urls ${peer} --heartbeat-interval 10 --election-timeout 50`)
  // No controller runs, so nothing would lift a new node's taint or a deleted claim's finalizer.
  launch(`kube-apiserver --etcd-servers ${etcd} --cert-dir ${directory} --bind-address 127.0.0.1 --secure-port ${port}
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24
    --token-auth-file ${directory}/tokens --authorization-mode RBAC --service-account-issuer ${server}
    --service-account-key-file ${directory}/accounts.key --service-account-signing-key-file ${directory}/accounts.key
    --audit-policy-file ${directory}/audit.json --audit-log-path ${directory}/audit.log
    --kubelet-preferred-address-types InternalIP --enable-priority-and-fairness=false --watch-cache=false
    --disable-admission-plugins TaintNodesByCondition,StorageObjectInUseProtection`)

  const certificate = `${directory}/apiserver.crt`
  const send = async (method, path, body) => {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json"
    const content = body === undefined ? "" : JSON.stringify(body)
    const headers = {
      authorization: `Bearer ${adminToken}`,
      "content-type": type,
      "content-length": Buffer.byteLength(content)
    }
    const sent = request(server + path, { method, headers, agent, ca: fs.readFileSync(certificate) })
    return (await once(sent.on("error", () => {}).end(content), "response"))[0]
  }
  /** As the administrator. */
  const api = async (method, path, body) => {
    const response = await send(method, path, body)
    const answer = await text(response)
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer}`)
    return answer.startsWith("{") ? JSON.parse(answer) : answer
  }
  const watch = async (path, onEvent) =>
    createInterface({ input: await send("GET", `${path}?watch=1&resourceVersion=0`) })
      .on("error", () => {})
      .on("line", (line) => line.endsWith("}") && onEvent(JSON.parse(line)))
  const kubeconfig = (user, namespace) =>
    JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server, "certificate-authority": certificate } }],
      users: [{ name: "test", user }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
      "current-context": "test"
    })

  for (let tries = 0; (await api("GET", "/readyz").catch(() => "")) !== "ok"; tries++) {
    if (tries > 1200 || children.some(({ exitCode }) => exitCode !== null)) {
      const said = ["etcd", "kube-apiserver"].map((name) =>
        fs.readFileSync(`${directory}/${name}.log`, "utf8").slice(-500)
      )
      await stop()
      throw new Error(`The API server did not start: ${said.join("\n")}`)
    }
    await sleep(100)
  }
  const admin = `${directory}/admin.kubeconfig`
  fs.writeFileSync(admin, kubeconfig({ token: adminToken }))
  launch(`kube-scheduler --kubeconfig ${admin} --secure-port 0 --leader-elect=false`)

  /** What service accounts have asked for. */
  const audited = () =>
    fs
      .readFileSync(`${directory}/audit.log`, "utf8")
      .split("\n")
      .filter((line) => line.endsWith("}"))
      .map((line) => JSON.parse(line))
  return { directory, server, port, certificate, admin, api, watch, kubeconfig, audited, stop }
}
