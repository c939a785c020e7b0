import { once } from "node:events"
import * as fs from "node:fs"
import { connect, createServer } from "node:net"
import { dirname } from "node:path"
import { inject, onTestFinished } from "vitest"
import { dockerVariables } from "./servers.js"
import { singularityVariables } from "./singularity.js"
import { publicAddress } from "./web.js"
import { bubblewrap, docker, makeWorld } from "./world.js"

/** A TCP server on loopback, which may keep sending after its client has stopped. */
export const startTcp = async (serve) => {
  const sockets = new Set()
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)))
    serve(socket)
  })
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening")
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return { sockets, port: server.address().port }
}

/** Nothing is really resolved. A connection goes to the loopback server that `servers` has for its port. */
export const routedNetwork = (servers, names = {}) => {
  const [lookups, dialled] = [[], []]
  return {
    lookups,
    dialled,
    caStores: [],
    resolve: async (host) => {
      lookups.push(host)
      return names[host] ?? [publicAddress]
    },
    dial: (addresses, port) => {
      dialled.push(`${addresses.join(",")}:${port}`)
      return connect(servers[port].port, "127.0.0.1")
    }
  }
}

const images = inject("singularity")

/** The test image has no curl, git or npm, so a container borrows this machine's. */
const hostPrograms = [...new Set(["/usr", "/lib", "/lib64", "/etc/alternatives", dirname(dirname(process.execPath))])]
  .filter((path) => fs.existsSync(path))
  .map((path) => `${path}:${path}:ro`)

const proxiedDocker = docker && { ...dockerVariables(docker), TERMINAL_DOCKER_NETWORK: "true" }

/** Each backend with a proxy, by the variables that choose it. `bare` has only BusyBox and bash. */
export const proxied = {
  bubblewrap: { variables: bubblewrap },
  docker: {
    variables: proxiedDocker && {
      ...proxiedDocker,
      TERMINAL_CONTAINER_PERSISTENT: "false",
      TERMINAL_DOCKER_VOLUMES: JSON.stringify(hostPrograms),
      TERMINAL_DOCKER_ENV: JSON.stringify({ PATH: `${dirname(process.execPath)}:/usr/bin:/bin` })
    }
  },
  "bare docker": { variables: proxiedDocker, bare: true },
  singularity: { variables: images && singularityVariables(images.directory), bare: true }
}

/** A profile on that backend, whose proxy runs on `network`. */
export const openProxied = (variables, settings, network, files = {}) => {
  const configure = (next) => world.write("hermes/config.yaml", JSON.stringify({ approvals: { mode: "off" }, ...next }))
  const world = makeWorld(files, variables)
  configure(settings)
  const hermes = world.library({ network })
  const connections = () =>
    world
      .read("hermes/logs/audit.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .filter(({ event, rule }) => event === "decision" && rule?.startsWith("network."))
      .map(({ command, rule, decided_by, allowed }) => `${command} ${rule} ${decided_by} ${allowed}`)
  return { world, ...hermes, configure, connections }
}
