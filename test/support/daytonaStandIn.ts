/**
 * Daytona's API and toolbox, as its SDK and its daemon's source show them. Output is kept by the line, without NULs
 * and behind a three-byte stream marker. Input is text, gains a newline, is echoed to the log unless that is turned
 * off, and never ends.
 */
import { randomUUID } from "node:crypto"
import * as fs from "node:fs"
import { WebSocketServer } from "ws"
import { kill, Log, refuse, serve } from "./hostedStandIn.js"

const key = "dtn_0123456789abcdef"

const tree = (pid) => {
  try {
    const children = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? []
    return [...children.flatMap(tree), pid]
  } catch {
    return []
  }
}

export const daytonaStandIn = async () => {
  const sandboxes = []
  const logs = []
  const find = (name) =>
    sandboxes.find((one) => one.id === name || one.name === name) ?? refuse(404, "Sandbox not found")
  const shown = ({ computer: _, sessions: __, asked: ___, ...rest }) => ({
    ...rest,
    env: {},
    toolboxProxyUrl: `${origin}/toolbox`
  })
  const change = (sandbox, passing, state) => {
    sandbox.state = passing
    setTimeout(() => Object.assign(sandbox, { state }), 20)
    return shown(sandbox)
  }
  const remove = (sandbox) => {
    sandbox.computer.erase()
    sandboxes.splice(sandboxes.indexOf(sandbox), 1)
    return { ...shown(sandbox), state: "destroying" }
  }
  const stop = (sandbox) => {
    sandbox.computer.halt()
    sandbox.sessions.clear()
    return sandbox.asked.autoDeleteInterval === 0 ? remove(sandbox) : change(sandbox, "stopping", "stopped")
  }
  const setFirewall = (sandbox, { networkBlockAll, networkAllowList, domainAllowList }) => {
    const rules = { networkBlockAll, networkAllowList, domainAllowList }
    if (Object.values(rules).filter(Boolean).length > 1) refuse(400, "The network settings are mutually exclusive")
    if (sandbox.isFirewallFixed) refuse(400, "Network access cannot be overridden at the sandbox level")
    return Object.assign(sandbox, rules)
  }
  const create = (asked) => {
    const { name, labels, cpu = 1, memory = 1, disk = 3, buildInfo } = asked
    const image = /^FROM (\S+)\n$/.exec(buildInfo?.dockerfileContent)?.[1] ?? refuse(400, "no image")
    if (![cpu, memory, disk].every((size) => Number.isInteger(size) && size > 0)) refuse(400, "sizes must be integers")
    if (cpu > 4 || memory > 8 || disk > 10) refuse(400, "Request exceeds maximum allowed per sandbox")
    if (asked.target !== undefined && !["us", "eu"].includes(asked.target)) refuse(404, "Region not found")
    if (sandboxes.some((other) => other.name === name)) refuse(409, `Sandbox with name ${name} already exists`)
    const computer = newComputer(image)
    const sandbox = { id: computer.id, name, labels, createdAt: new Date().toISOString(), computer, asked }
    sandboxes.push(Object.assign(setFirewall(sandbox, asked), { sessions: new Map() }))
    if (!image.startsWith("missing")) return change(sandbox, "pending_build", "started")
    return change(Object.assign(sandbox, { errorReason: "pull access denied" }), "pending_build", "build_failed")
  }
  const running = (id) => (find(id).state === "started" ? find(id) : refuse(400, "Is the Sandbox started?"))
  const sessionOf = (id, name) => running(id).sessions.get(name) ?? refuse(404, "session not found")
  const commandOf = (id, name, command) => sessionOf(id, name).get(command) ?? refuse(404, "command not found")

  const execute = ({ body }, id, name) => {
    if (body.runAsync !== true) refuse(400, "only runAsync is served")
    const session = sessionOf(id, name)
    const child = running(id).computer.start("/bin/sh", ["-c", body.command], "/")
    const log = logs[logs.push(new Log()) - 1]
    for (const [stream, marker] of [
      [child.stdout, "\x01\x01\x01"],
      [child.stderr, "\x02\x02\x02"]
    ]) {
      let rest = ""
      stream.on("data", (chunk) => {
        const lines = (rest + chunk.toString().replaceAll("\0", "")).split("\n")
        rest = lines.pop()
        for (const line of lines) log.add(`${marker}${line}\n`)
      })
    }
    child.on("close", () => log.end())
    const cmdId = randomUUID()
    session.set(cmdId, { child, log, echoes: body.suppressInputEcho !== true })
    return { cmdId }
  }

  const admit = ({ headers }) => {
    const token = headers.authorization?.replace("Bearer ", "")
    const isMember = token === "jwt-0123456789" && headers["x-daytona-organization-id"] === "org"
    if (!token?.startsWith(key) && !isMember) refuse(401, `Invalid credentials: ${token}`)
  }

  const { server, record, readers, origin, newComputer, controls } = await serve({
    admit,
    bodyLimit: 1024 * 1024,
    errorBody: ({ status, message }) => ({ statusCode: status, message }),
    routes: {
      "POST /api/sandbox": ({ body }) => create(body),
      "GET /api/sandbox": ({ query }) => {
        const wanted = Object.entries(JSON.parse(query.labels ?? "{}"))
        const all = sandboxes.filter(({ labels }) => wanted.every(([name, value]) => labels[name] === value))
        const from = Number(query.cursor ?? 0)
        return { items: all.slice(from, from + 2).map(shown), nextCursor: from + 2 < all.length ? `${from + 2}` : null }
      },
      "GET /api/sandbox/:id": (_, id) => shown(find(id)),
      "DELETE /api/sandbox/:id": (_, id) => remove(find(id)),
      "POST /api/sandbox/:id/start": (_, id) =>
        ["stopped", "archived"].includes(find(id).state)
          ? change(find(id), "starting", "started")
          : refuse(409, "State change in progress"),
      "POST /api/sandbox/:id/recover": (_, id) =>
        find(id).recoverable ? change(find(id), "starting", "started") : refuse(400, "Sandbox is not recoverable"),
      "POST /api/sandbox/:id/network-settings": ({ body }, id) => shown(setFirewall(running(id), body)),
      "POST /api/sandbox/:id/stop": (_, id) => stop(running(id)),
      "POST /api/sandbox/:id/last-activity": (_, id) => void Object.assign(find(id), { lastActivityAt: Date.now() }),
      "POST /toolbox/:id/files/bulk-upload": async ({ bytes, headers }, id) => {
        running(id)
        const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData()
        fs.writeFileSync(form.get("files[0].path"), Buffer.from(await form.get("files[0].file").arrayBuffer()))
      },
      "POST /toolbox/:id/files/bulk-download": ({ body: { paths }, response }, id) => {
        running(id)
        const boundary = randomUUID()
        response.writeHead(200, { "content-type": `multipart/form-data; boundary=${boundary}` })
        for (const path of paths) {
          const [name, content] = fs.existsSync(path) ? ["file", fs.readFileSync(path)] : ["error", "file not found"]
          const disposition = `form-data; name="${name}"; filename*=utf-8''${encodeURIComponent(path)}`
          response.write(`--${boundary}\r\ncontent-disposition: ${disposition}\r\n\r\n`)
          for (const part of [content, "\r\n"]) response.write(part)
        }
        response.end(`--${boundary}--\r\n`)
      },
      "POST /toolbox/:id/process/session": ({ body }, id) => void running(id).sessions.set(body.sessionId, new Map()),
      "DELETE /toolbox/:id/process/session/:name": (_, id, name) => {
        for (const { child } of sessionOf(id, name).values()) {
          if (child.exitCode === null && child.signalCode === null) tree(child.pid).forEach(kill)
        }
        running(id).sessions.delete(name)
      },
      "POST /toolbox/:id/process/session/:name/exec": execute,
      "POST /toolbox/:id/process/session/:name/command/:command/input": async ({ body }, ...path) => {
        const { child, log, echoes } = commandOf(...path)
        if (log.ended) refuse(410, "command has already completed")
        const text = body.data.endsWith("\n") ? body.data : `${body.data}\n`
        await new Promise((resolve) => child.stdin.write(text, resolve))
        if (echoes) log.add(`\x01\x01\x01${text}`)
      }
    }
  })

  const sockets = new WebSocketServer({ noServer: true })
  server.on("upgrade", (request, socket, head) => {
    try {
      const seen = record(request, "")
      admit(seen)
      const [, ...path] = /^GET \/toolbox\/(.+)\/process\/session\/(.+)\/command\/(.+)\/logs$/.exec(seen.line)
      const { log } = commandOf(...path)
      sockets.handleUpgrade(request, socket, head, (client) => {
        // Messages end anywhere, also within and right after a marker.
        let turn = 0
        const send = (entry) => {
          const at = 1 + (turn++ % 7)
          for (const part of [entry.slice(0, at), entry.slice(at)]) client.send(Buffer.from(part))
        }
        readers.add(() => client.terminate())
        client
          .on("error", () => {})
          .on(
            "close",
            log.follow(send, () => client.close())
          )
      })
    } catch (error) {
      socket.on("error", () => {}).end(`HTTP/1.1 ${error.status ?? 404} Refused\r\nconnection: close\r\n\r\n`)
    }
  })

  return {
    ...controls,
    sandboxes,
    logs,
    variables: { TERMINAL_ENV: "daytona", DAYTONA_API_URL: `${origin}/api`, DAYTONA_API_KEY: key },
    states: () => sandboxes.map(({ state }) => (state === "started" ? "running" : state)),
    /** As the idle limit would. */
    expire: stop,
    remove,
    /** Adds a running sandbox that someone else made. */
    plant: (name, labels) => {
      create({ name, labels, buildInfo: { dockerfileContent: "FROM debian:13\n" } })
      find(name).state = "started"
    }
  }
}
