/**
 * Stands in for a node: its kubelet, its network plugin and its volume provisioner. It runs each pod's containers, as
 * their spec says, in the tests' private Docker engine, and serves the kubelet's exec protocol to the API server.
 */
import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:https"
import { createInterface } from "node:readline"
import { finished } from "node:stream/promises"
import Docker from "dockerode"
import { demultiplex } from "../../../src/layers/sandbox/docker/demultiplex.js"
import { acceptStreams } from "./spdy.js"

export const nodeName = "stand-in"

/** The network plugin ignores the policies of this namespace, as Flannel does everywhere. */
export const unenforced = "unenforced"

const pathOf = ({ metadata }, kind = "pods") => `/api/v1/namespaces/${metadata.namespace}/${kind}/${metadata.name}`

/** As the kubelet does in a container's command. */
const expand = (word, variables) =>
  word.replace(/\$\$|\$\(([^)]*)\)/g, (all, name) => (all === "$$" ? "$" : (variables[name] ?? all)))

export const startNode = async ({ api, watch, directory, port, certificate }, { socketPath, image }) => {
  const docker = new Docker({ socketPath })
  const pods = new Map()
  const report = (pod, status) => api("PATCH", `${pathOf(pod)}/status`, { metadata: { uid: pod.metadata.uid }, status })
  const warn = ({ metadata: { name, namespace, uid } }, kind, reason, message) =>
    api("POST", `/api/v1/namespaces/${namespace}/events`, {
      metadata: { generateName: `${name}.` },
      ...{ involvedObject: { kind, name, namespace, uid }, type: "Warning", reason, message }
    })

  const isIsolated = async ({ metadata: { namespace, labels } }) => {
    const { items } = await api("GET", `/apis/networking.k8s.io/v1/namespaces/${namespace}/networkpolicies`)
    const selects = ({ spec }) =>
      spec.policyTypes.includes("Egress") &&
      Object.entries(spec.podSelector.matchLabels ?? {}).every(([key, value]) => labels[key] === value)
    return namespace !== unenforced && items.some(selects)
  }

  const bindOf = async (pod, { name, mountPath, subPath = "" }) => {
    const claim = pod.spec.volumes.find((volume) => volume.name === name).persistentVolumeClaim?.claimName
    const found =
      claim && (await api("GET", pathOf({ metadata: { ...pod.metadata, name: claim } }, "persistentvolumeclaims")))
    const root = `${directory}/volumes/${found?.spec.volumeName ?? `${pod.metadata.uid}-${name}`}`
    fs.mkdirSync(root, { recursive: true })
    fs.chownSync(root, 0, pod.spec.securityContext.fsGroup ?? 0)
    fs.chmodSync(root, 0o2775)
    fs.mkdirSync(`${root}/${subPath}`, { recursive: true })
    return `${root}/${subPath}:${mountPath}`
  }

  /** An isolated pod has only a loopback. Any other shares this container's, on which the API server's port answers. */
  const network = await docker.createContainer({
    Image: image,
    Cmd: ["nc", "-ll", "-p", String(port), "-e", "true"],
    HostConfig: { NetworkMode: "none" }
  })
  await network.start()

  const create = async (pod, { image, command, env = [], workingDir, volumeMounts, securityContext }, isolated) => {
    const { runAsUser, runAsGroup, sysctls = [] } = pod.spec.securityContext
    const variables = {
      KUBERNETES_SERVICE_HOST: "127.0.0.1",
      KUBERNETES_SERVICE_PORT: port,
      ...Object.fromEntries(env.map(({ name, value }) => [name, value]))
    }
    return docker.createContainer({
      Image: image,
      Entrypoint: command.map((word) => expand(word, variables)),
      Env: Object.entries(variables).map((pair) => pair.join("=")),
      User: `${runAsUser}:${runAsGroup}`,
      WorkingDir: workingDir,
      HostConfig: {
        Binds: await Promise.all(volumeMounts.map((mount) => bindOf(pod, mount))),
        CapDrop: securityContext.capabilities?.drop,
        SecurityOpt: securityContext.allowPrivilegeEscalation === false ? ["no-new-privileges"] : [],
        NetworkMode: isolated ? "none" : `container:${network.id}`,
        ...(isolated && {
          Dns: pod.spec.dnsConfig?.nameservers,
          Sysctls: Object.fromEntries(sysctls.map(({ name, value }) => [name, value]))
        })
      }
    })
  }

  const run = async (pod, state) => {
    const { initContainers, containers, runtimeClassName } = pod.spec
    const isolated = await isIsolated(pod)
    for (const spec of [...initContainers, ...containers]) {
      const isMain = containers.includes(spec)
      const say = (phase, now) =>
        report(pod, {
          phase,
          [isMain ? "containerStatuses" : "initContainerStatuses"]: [
            { name: spec.name, image: spec.image, imageID: "", ready: false, restartCount: 0, state: now }
          ]
        })
      if (runtimeClassName !== undefined) {
        await warn(pod, "Pod", "FailedCreatePodSandBox", `no runtime for "${runtimeClassName}" is configured`)
        return say("Pending", { waiting: { reason: "PodInitializing" } })
      }
      const container = await create(pod, spec, isolated).catch((error) =>
        error.statusCode === 404 ? undefined : Promise.reject(error)
      )
      if (container === undefined)
        return say("Pending", { waiting: { reason: "ErrImagePull", message: `pull access denied for ${spec.image}` } })
      state.containers.set(spec.name, container)
      if (state.isEnding) return
      await container.start()
      if (isMain) await say("Running", { running: {} })
      const { StatusCode: exitCode } = await container.wait()
      if (state.isEnding) return
      if (exitCode === 0) await say(isMain ? "Succeeded" : "Pending", { terminated: { exitCode, reason: "Completed" } })
      else {
        const message = (await container.logs({ stdout: true, stderr: true })).subarray(8).toString()
        return say("Failed", { terminated: { exitCode, reason: "Error", message } })
      }
    }
  }

  const kill = async (state) => {
    state.isEnding = true
    const remove = () => Promise.allSettled([...state.containers.values()].map((each) => each.remove({ force: true })))
    await Promise.all([remove(), state.done])
    await remove()
  }

  const faults = []
  const onPod = async ({ type, object: pod }) => {
    const { uid, deletionTimestamp } = pod.metadata
    if (pod.spec.nodeName !== nodeName) return
    const isGoing = type === "DELETED" || deletionTimestamp !== undefined
    if (!pods.has(uid)) {
      const state = { pod, containers: new Map(), isEnding: false }
      const done = isGoing || run(pod, state).catch((error) => state.isEnding || faults.push(error))
      pods.set(uid, Object.assign(state, { done }))
    }
    const state = pods.get(uid)
    if (!isGoing || state.isDeleted) return
    state.isDeleted = true
    await kill(state)
    await api("DELETE", pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid } }).catch(() => {})
  }

  const onClaim = async ({ type, object: claim }) => {
    if (type !== "ADDED") return
    const { name, namespace, uid } = claim.metadata
    const { accessModes, resources, storageClassName } = claim.spec
    if (storageClassName !== undefined)
      return warn(claim, "PersistentVolumeClaim", "ProvisioningFailed", `storageclass "${storageClassName}" not found`)
    const [volumeName, path] = [`pvc-${uid}`, pathOf(claim, "persistentvolumeclaims")]
    await api("POST", "/api/v1/persistentvolumes", {
      metadata: { name: volumeName },
      spec: {
        accessModes,
        capacity: resources.requests,
        hostPath: { path: "/unused" },
        claimRef: { name, namespace, uid }
      }
    })
    const annotations = { "pv.kubernetes.io/bind-completed": "yes" }
    await api("PATCH", path, { metadata: { annotations }, spec: { volumeName } })
    await api("PATCH", `${path}/status`, { status: { phase: "Bound" } })
  }

  const stateOf = (namespace, name) =>
    [...pods.values()].findLast(({ pod: { metadata } }) => metadata.namespace === namespace && metadata.name === name)

  const exec = async ({ url }, socket) => {
    const { pathname, searchParams } = new URL(url, "https://node")
    const [, , namespace, name, containerName] = pathname.split("/")
    const Tty = searchParams.has("tty")
    socket.on("error", () => {}).setNoDelay()
    const attach = { AttachStdin: true, AttachStdout: true, AttachStderr: true, Tty }
    const handle = await stateOf(namespace, name)
      .containers.get(containerName)
      .exec({ Cmd: searchParams.getAll("command"), ...attach })
    socket.write(
      "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: v4.channel.k8s.io\r\n\r\n"
    )
    const [error, stdin, stdout, last] = await acceptStreams(socket, 4)
    const process = await handle.start({ hijack: true, stdin: true, Tty })
    stdin.input.pipe(process.on("error", () => {}))
    if (Tty)
      createInterface({ input: last.input }).on("line", (line) => {
        const { Width: w, Height: h } = JSON.parse(line)
        handle.resize({ w, h }).catch(() => {})
      })
    const sources = Tty ? [process] : Object.values(demultiplex(process))
    await Promise.all(sources.map((source, at) => finished(source.pipe([stdout, last][at].output))))
    const { ExitCode: code } = await handle.inspect()
    const failure = {
      status: "Failure",
      reason: "NonZeroExitCode",
      details: { causes: [{ reason: "ExitCode", message: `${code}` }] }
    }
    error.output.end(JSON.stringify(code === 0 ? { status: "Success" } : failure), () => socket.end())
    socket.resume()
  }

  const server = createServer({
    cert: fs.readFileSync(certificate),
    key: fs.readFileSync(`${directory}/apiserver.key`)
  })
  server.on("upgrade", (request, socket) =>
    exec(request, socket).catch(() => socket.end("HTTP/1.1 500 Error\r\nContent-Length: 19\r\n\r\ncontainer not found"))
  )
  await once(server.listen(0, "127.0.0.1"), "listening")
  const room = { cpu: "8", memory: "32Gi", pods: "100", "ephemeral-storage": "20Gi" }
  await api("POST", "/api/v1/nodes", {
    metadata: { name: nodeName, labels: { "kubernetes.io/hostname": nodeName } },
    status: {
      ...{ capacity: room, allocatable: room, addresses: [{ type: "InternalIP", address: "127.0.0.1" }] },
      daemonEndpoints: { kubeletEndpoint: { Port: server.address().port } }
    }
  })
  const noting = (handle) => (event) => handle(event).catch((error) => faults.push(error))
  await watch("/api/v1/pods", noting(onPod))
  await watch("/api/v1/persistentvolumeclaims", noting(onClaim))

  return {
    /** What went wrong in the stand-in itself. */
    faults,
    /** As under memory pressure: the processes die first, and the status follows. */
    evict: async (pod, message) => {
      await kill(pods.get(pod.metadata.uid))
      await report(pod, { phase: "Failed", reason: "Evicted", message })
    },
    stop: async () => {
      await Promise.all([...[...pods.values()].map(kill), network.remove({ force: true })])
      server.close()
    }
  }
}
