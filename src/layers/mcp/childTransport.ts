import { spawn } from "node:child_process"
import { once } from "node:events"
import { resolve as resolvePath } from "node:path"
import type { Readable, Writable } from "node:stream"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js"
import type { ServerTransport } from "../../domain/mcp/ServerSpec.js"
import { makeDirectory } from "../os/makeDirectory.js"
import { codeOf, messageOf } from "../os/systemError.js"
import { atMost } from "../os/within.js"

export interface OpenTransport {
  readonly transport: Transport
  readonly close: () => Promise<void>
  /** What the other side last said of its troubles. */
  readonly lastWords: () => string
}

export const graceMillis = 1000
const mostMebibytes = 10

/** The SDK's server transport speaks the protocol's lines over any two streams. `hear` takes the server's stderr. */
export const linesOver = (
  output: Readable,
  input: Writable
): Omit<OpenTransport, "close"> & { readonly hear: (text: string) => void } => {
  let stderr = ""
  input.on("error", () => undefined)
  const transport = new StdioServerTransport(output, input, { maxBufferSize: mostMebibytes * 2 ** 20 })
  transport.onerror = ({ message }) => {
    if (/exceeded maximum size/.test(message)) stderr = `Its answer was larger than ${mostMebibytes} MiB. Ask for less.`
  }
  return {
    transport,
    hear: (text) => {
      stderr = (stderr + text).slice(-8000)
    },
    // A line that the cut has halved may be half a secret, which no redaction would know.
    lastWords: () => (Buffer.byteLength(stderr) < 7990 ? stderr : stderr.replace(/^.*/, "")).trim()
  }
}

/** The SDK's own client transport adds variables of this process, and leaves the server in our process group, where a Ctrl-C would end it. */
export const childTransport = async ({
  argv,
  environment,
  cwd,
  ownsCwd
}: ServerTransport & { kind: "stdio" }): Promise<OpenTransport> => {
  const [program = "", ...words] = argv
  if (ownsCwd) makeDirectory(cwd, resolvePath(cwd, "../../.."))
  const child = spawn(program, words, { env: environment, cwd, detached: true })
  await once(child, "spawn").catch((error: unknown) => {
    throw new Error(`cannot start ${program} in ${cwd}: ${codeOf(error) === "ENOENT" ? "not found" : messageOf(error)}`)
  })
  const { transport, hear, lastWords } = linesOver(child.stdout, child.stdin)
  child.stderr.setEncoding("utf8").on("data", hear)
  const signal = (name: NodeJS.Signals): void => {
    try {
      if (child.pid) process.kill(-child.pid, name)
    } catch {
      // The whole group has gone.
    }
  }
  const exited = new Promise<true>((resolve) =>
    child.once("exit", () => {
      // Later, its id could be another group's.
      signal("SIGKILL")
      resolve(true)
    })
  )
  const drained = new Promise((resolve) => child.once("close", resolve))
  void exited.then(() => atMost(drained, graceMillis)).then(() => transport.close())
  return {
    transport,
    lastWords,
    close: async () => {
      child.stdin.end()
      if (!(await atMost(exited, graceMillis))) signal("SIGTERM")
      if (!(await atMost(exited, graceMillis))) signal("SIGKILL")
      await atMost(exited, graceMillis)
      child.stdout.destroy()
      child.stderr.destroy()
    }
  }
}
