/** Hands lines of the log to a collector. The promise is kept only if it took them all. */
import { execFile } from "node:child_process"
import { once } from "node:events"
import * as net from "node:net"
import { hostname } from "node:os"
import { unescape as percentDecode } from "node:querystring"
import { addAbortSignal } from "node:stream"
import * as tls from "node:tls"
import { promisify } from "node:util"
import type { Copy } from "../../domain/audit/copies.js"
import { otlpRequest, syslogMessage } from "../../domain/audit/copyFormats.js"
import { systemNetwork } from "../web/Network.js"
import { tlsOptions } from "../web/trust.js"

type Deliver = (copy: Copy, lines: ReadonlyArray<string>, signal: AbortSignal) => Promise<void>

const trustOf = ({ caFile }: Copy): tls.ConnectionOptions => tlsOptions(systemNetwork, { extraCaFile: caFile })

/** Node cannot write to a datagram socket in the file system, and util-linux's `logger` can. */
const toLocalSyslog: Deliver = async ({ address }, lines, signal) => {
  const socket = percentDecode(new URL(address).pathname)
  const args = ["--socket", socket, "--socket-errors=on", "--size=65536", "--tag=hermes", "--priority=authpriv.info"]
  const running = promisify(execFile)("logger", args, { env: { PATH: "/usr/bin:/bin" }, signal })
  running.child.stdin?.on("error", () => {}).end(`${lines.join("\n")}\n`)
  const { stderr } = await running.catch((error: { stderr?: string }) => (error.stderr ? error : Promise.reject(error)))
  if (stderr) throw new Error(stderr.trim().split("\n")[0])
}

/** Syslog has no receipt. A server that closes after we do has read to the end. */
const toSyslogServer: Deliver = async (copy, lines, signal) => {
  const url = new URL(copy.address)
  const isTls = url.protocol === "tls:"
  const [host, port] = [url.hostname.replace(/^\[|\]$/g, ""), Number(url.port) || (isTls ? 6514 : 514)]
  const name = net.isIP(host) === 0 ? { servername: host } : {}
  const socket = isTls ? tls.connect({ host, port, ...name, ...trustOf(copy) }) : net.connect({ host, port })
  try {
    await once(addAbortSignal(signal, socket), isTls ? "secureConnect" : "connect")
    const messages = lines.map((line) => syslogMessage(line, hostname()))
    socket.resume().end(messages.map((message) => `${Buffer.byteLength(message)} ${message}`).join(""))
    await once(socket, "close")
  } finally {
    socket.on("error", () => {}).destroy()
  }
}

const toOtlp: Deliver = async (copy, lines, signal) => {
  const { Agent, request } = await import("undici")
  const dispatcher = new Agent({ connect: copy.address.startsWith("https:") ? (trustOf(copy) as object) : {} })
  try {
    const { statusCode, body } = await request(copy.address.replace(/(\/v1\/logs)?$/, "/v1/logs"), {
      ...{ method: "POST", dispatcher, signal },
      headers: { authorization: copy.authorization, "content-type": "application/json" },
      body: otlpRequest(lines, hostname())
    })
    await body.dump()
    if (statusCode >= 300) throw new Error(`status ${statusCode}`)
  } finally {
    await dispatcher.destroy()
  }
}

export const deliver: Deliver = (copy, ...rest) =>
  (copy.kind === "otlp" ? toOtlp : copy.address.startsWith("unix:") ? toLocalSyslog : toSyslogServer)(copy, ...rest)
