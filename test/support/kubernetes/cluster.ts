import { execFile } from "node:child_process"
import * as fs from "node:fs"
import { promisify } from "node:util"
import { findProgram } from "../servers.js"
import { docker } from "../world.js"
import { programs, startControlPlane } from "./controlPlane.js"
import { startNode } from "./standInNode.js"

const whyNoCluster = () => {
  try {
    for (const name of programs) findProgram(name)
    return docker === undefined ? "its stand-in node needs the Docker engine" : undefined
  } catch ({ message }) {
    return message
  }
}

/** Whether the tests can have a cluster. If not, it says so loudly. */
export const canStartCluster = () => {
  const why = whyNoCluster()
  if (why !== undefined && process.env.HERMES_TEST_REQUIRE_SERVERS)
    throw new Error(`The kubernetes tests may not be skipped here: ${why}`)
  if (why !== undefined) console.warn(`\n*** SKIPPING every test that needs kubernetes: ${why} ***\n`)
  return why === undefined
}

/** The release's namespace, and the one that the chart makes for its sandboxes. */
export const [releaseNamespace, sandboxNamespace] = ["agents", "hermes-sandboxes"]

/** A cluster with the chart installed. `token` is that of the chart's service account. */
export const startCluster = async (values) => {
  const plane = await startControlPlane()
  const { api, directory } = plane
  let node: Awaited<ReturnType<typeof startNode>> | undefined
  const stop = async () => {
    await node?.stop()
    await plane.stop()
  }
  let serial = 0
  const helm = (verb, given, ...more) => {
    const file = `${directory}/values-${serial++}.json`
    fs.writeFileSync(file, JSON.stringify(given))
    const argv = [verb, "hermes", "deploy/chart", "-n", releaseNamespace, "-f", file, ...more]
    return promisify(execFile)(findProgram("helm"), argv, { env: { HOME: directory, KUBECONFIG: plane.admin } })
  }
  /** A controller would make it. */
  const addAccount = (namespace) =>
    api("POST", `/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata: { name: "default" } })
  const addNamespace = async (name) => {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" }
    await api("POST", "/api/v1/namespaces", { metadata: { name, labels } })
    await addAccount(name)
  }
  try {
    node = await startNode(plane, docker)
    await addNamespace(releaseNamespace)
    await helm("install", values)
    await addAccount(sandboxNamespace)
    const path = `/api/v1/namespaces/${releaseNamespace}/serviceaccounts/hermes/token`
    const { token } = (await api("POST", path, { spec: {} })).status
    const asGateway = `${directory}/gateway.kubeconfig`
    fs.writeFileSync(asGateway, plane.kubeconfig({ token }, sandboxNamespace))
    return { ...plane, node, token, asGateway, helm, addNamespace, stop }
  } catch (error) {
    await stop()
    throw error
  }
}
