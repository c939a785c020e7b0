/**
 * Vercel's sandbox API, as its SDK and its reference show it. A sandbox has a name and runs as one session at a time.
 * Output is kept as UTF-8 text, which loses other bytes. Input is base64 at an offset.
 */
import { execFileSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import * as fs from "node:fs"
import { Log, refuse, serve } from "./hostedStandIn.js"

const token = "vcp_0123456789abcdef"
const longestSession = 45 * 60_000

export const oidcToken = (claims) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.signature`

export const vercelStandIn = async () => {
  const sandboxes = []
  const logs = []
  const commands = new Map()
  const inProject = (project) => project === "prj_own" || refuse(404, "Project not found", "not_found")
  const find = ({ query }, name) =>
    (inProject(query.projectId) && sandboxes.find((one) => one.name === name)) ?? refuse(404, "Not found", "not_found")
  const shown = ({ name, asked, labels, session, createdAt }) => ({
    name,
    tags: labels,
    persistent: asked.persistent ?? true,
    createdAt,
    updatedAt: createdAt,
    currentSessionId: session.id,
    status: session.status
  })
  const whole = (sandbox) => ({ sandbox: shown(sandbox), session: sandbox.session, routes: [] })
  const setFirewall = (sandbox, policy) => {
    if (sandbox.isFirewallFixed) refuse(400, "The network policy cannot be changed")
    const custom = { mode: "custom", allowedDomains: policy?.allow, allowedCIDRs: policy?.subnets?.allow }
    sandbox.session.networkPolicy = policy === undefined || policy.mode ? policy : custom
    return whole(sandbox)
  }
  const boot = (sandbox) => {
    const { resources: { vcpus = 2 } = {}, timeout = 300_000 } = sandbox.asked
    const now = Date.now()
    const times = { requestedAt: now, startedAt: now, createdAt: now, updatedAt: now, timeout }
    const size = { vcpus, memory: vcpus * 2048, region: "iad1" }
    sandbox.session = { id: `sbx_${randomUUID()}`, status: "running", cwd: sandbox.computer.home, ...size, ...times }
    return setFirewall(sandbox, sandbox.asked.networkPolicy)
  }
  const stop = (sandbox) => {
    sandbox.session.status = "stopped"
    sandbox.computer.halt()
    if (sandbox.asked.persistent === false) sandbox.hasSnapshot = false
    return whole(sandbox)
  }
  const remove = (sandbox) => {
    sandbox.computer.erase()
    sandboxes.splice(sandboxes.indexOf(sandbox), 1)
    return whole(sandbox)
  }
  const create = (asked) => {
    const { name, tags = {}, resources: { vcpus = 2 } = {}, image, runtime } = asked
    inProject(asked.projectId)
    if (!/^[\w-]{1,128}$/.test(name) || Object.keys(tags).length > 5) refuse(400, "Invalid name or tags")
    if (!(vcpus === 1 || vcpus % 2 === 0) || vcpus > 8) refuse(400, "vcpus exceeds what the plan allows")
    if (runtime !== undefined && !["node22", "node24", "python3.13"].includes(runtime)) refuse(400, "Invalid runtime")
    if (image?.startsWith("missing")) refuse(404, "Image not found", "not_found")
    if (sandboxes.some((other) => other.name === name)) refuse(400, `A sandbox with the name '${name}' already exists`)
    const sandbox = { name, asked, labels: tags, createdAt: Date.now(), computer: newComputer(image) }
    sandboxes.push(sandbox)
    return boot(sandbox)
  }
  const running = (id) =>
    sandboxes.find(({ session }) => session.id === id && session.status === "running") ??
    refuse(410, "Sandbox has stopped execution", "sandbox_stopped")
  const commandOf = (session, id) => (running(session) && commands.get(id)) ?? refuse(404, "Command not found")

  const execute = ({ body }, sessionId) => {
    const { computer } = running(sessionId)
    const child = computer.start(body.command, body.args)
    const log = logs[logs.push(new Log()) - 1]
    for (const stream of ["stdout", "stderr"]) {
      child[stream].on("data", (chunk) => {
        for (let at = 0; at < chunk.length; at += 4099) log.add({ stream, data: chunk.toString("utf8", at, at + 4099) })
      })
    }
    child.on("close", () => log.end())
    if (body.attachStdin !== true) child.stdin.end()
    const id = `cmd_${randomUUID()}`
    const { command: name, args } = body
    const command = { id, name, args, sessionId, cwd: computer.home, exitCode: null, startedAt: Date.now() }
    commands.set(id, { command, child, log, written: 0 })
    return { command }
  }

  const session = "/api/v2/sandboxes/sessions/:session"
  const { readers, origin, newComputer, controls } = await serve({
    bodyLimit: 1024 * 1024,
    errorBody: ({ code = "error", message }) => ({ error: { code, message } }),
    admit: ({ headers, query }) => {
      const given = headers.authorization?.replace("Bearer ", "")
      const isKnown = given?.startsWith(token) || given === oidcToken({ owner_id: "team_own", project_id: "prj_own" })
      if (!isKnown || query.teamId !== "team_own") refuse(403, `Not authorized: ${given}`, "forbidden")
    },
    routes: {
      "POST /api/v2/sandboxes": ({ body }) => (body.image ? refuse(400, "Unknown property image") : create(body)),
      "POST /api/v3/sandboxes": ({ body }) => (body.runtime ? refuse(400, "Unknown property runtime") : create(body)),
      "GET /api/v2/sandboxes": ({ query }) => {
        inProject(query.project)
        const [name, value] = query.tags?.split(":") ?? []
        const all = sandboxes.filter(({ labels }) => name === undefined || labels[name] === value)
        const from = Number(query.cursor ?? 0)
        const page = all.slice(from, from + 2).map(shown)
        return {
          sandboxes: page,
          pagination: { count: page.length, next: from + 2 < all.length ? `${from + 2}` : null }
        }
      },
      "GET /api/v2/sandboxes/:name": (request, name) => {
        const sandbox = find(request, name)
        if (request.query.resume !== "true" || sandbox.session.status === "running") return whole(sandbox)
        if (sandbox.hasSnapshot === false) refuse(410, "Snapshot not found", "snapshot_not_found")
        return { ...boot(sandbox), resumed: true }
      },
      "DELETE /api/v2/sandboxes/:name": (request, name) => remove(find(request, name)),
      [`POST ${session}/network-policy`]: ({ body }, id) => ({ session: setFirewall(running(id), body).session }),
      [`POST ${session}/stop`]: (_, id) => stop(running(id)),
      [`POST ${session}/extend-timeout`]: ({ body: { duration } }, id) => {
        const { session } = running(id)
        if (!Number.isInteger(duration) || duration < 1000) refuse(400, "Invalid duration")
        if (session.timeout + duration > longestSession) refuse(400, "The plan's maximum duration is reached")
        session.timeout += duration
        return { session }
      },
      [`POST ${session}/fs/write`]: ({ bytes, headers }, id) => {
        running(id)
        execFileSync("tar", ["-xzf", "-", "-C", headers["x-cwd"]], { input: bytes })
      },
      [`POST ${session}/fs/read`]: ({ body: { path }, response }, id) => {
        if (running(id) && !fs.existsSync(path)) refuse(404, "File not found", "not_found")
        response.writeHead(200, { "content-type": "application/octet-stream" }).end(fs.readFileSync(path))
      },
      [`POST ${session}/cmd`]: execute,
      [`POST ${session}/cmd/:command/stdin`]: async ({ body }, ...path) => {
        const target = commandOf(...path)
        const { data = "", offset = target.written, close } = body
        if (target.log.ended) refuse(404, "Command has finished")
        if (offset > target.written) refuse(400, "Offset is past what was written")
        const fresh = Buffer.from(data, "base64").subarray(target.written - offset)
        target.written += fresh.length
        await new Promise((resolve) => target.child.stdin.write(fresh, resolve))
        if (close) target.child.stdin.end()
        return { command: target.command, bytesWritten: target.written }
      },
      [`GET ${session}/cmd/:command/logs`]: ({ response }, ...path) => {
        const { log } = commandOf(...path)
        response.writeHead(200, { "content-type": "application/x-ndjson" }).flushHeaders()
        readers.add(() => response.destroy())
        const send = (entry) => response.write(`${JSON.stringify(entry)}\n`)
        response.on(
          "close",
          log.follow(send, () => response.end())
        )
      }
    }
  })

  return {
    ...controls,
    sandboxes,
    logs,
    variables: {
      TERMINAL_ENV: "vercel_sandbox",
      VERCEL_API_URL: `${origin}/api`,
      VERCEL_TOKEN: token,
      VERCEL_TEAM_ID: "team_own",
      VERCEL_PROJECT_ID: "prj_own"
    },
    states: () => sandboxes.map(({ session }) => session.status),
    /** As the session's timeout would. */
    expire: stop,
    remove,
    /** Adds a running sandbox that someone else made. */
    plant: (name, tags) => create({ name, tags, projectId: "prj_own" })
  }
}
