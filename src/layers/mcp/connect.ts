/** The MCP server of one connection. */

import { basename } from "node:path"
import { pathToFileURL } from "node:url"
import { Server } from "@modelcontextprotocol/sdk/server"
import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js"
import * as Mcp from "@modelcontextprotocol/sdk/types.js"
import { maxPictureBytes } from "../../domain/media/Picture.js"
import { fileContent, resourceContents } from "./fileContent.js"
import type { Call, Handlers, ToolListing } from "./Handlers.js"

type Extra = RequestHandlerExtra<Mcp.ServerRequest, Mcp.ServerNotification>

const progressMillis = 1000
const resourceNotFound = -32002

const toListing = ({ name, title, description, effect, inputSchema }: ToolListing): Mcp.Tool => ({
  name,
  title,
  description,
  inputSchema: { ...inputSchema, type: "object" },
  annotations: {
    title,
    readOnlyHint: effect === "reads" || effect === "fetches",
    destructiveHint: effect !== "reads" && effect !== "fetches",
    openWorldHint: effect !== "reads" && effect !== "writes"
  }
})

/** Accepting the form as it stands is the first choice. Our own timeout ends the wait, through `signal`. */
const elicitation =
  ({ sendRequest }: Extra): Call["ask"] =>
  async ({ message, choices }, signal) => {
    const answer = { type: "string" as const, title: "Allow it", enum: [...choices], default: choices[0] ?? "" }
    // The SDK would tell the client to cancel a request that it has answered already.
    const waiting = new AbortController()
    const cancel = (): void => waiting.abort()
    signal.addEventListener("abort", cancel)
    const { action, content } = await sendRequest(
      {
        method: "elicitation/create",
        params: { message, requestedSchema: { type: "object", properties: { answer } } }
      },
      Mcp.ElicitResultSchema,
      { signal: waiting.signal, timeout: 2 ** 31 - 1 }
    ).finally(() => signal.removeEventListener("abort", cancel))
    return action === "accept" ? choices.find((choice) => choice === (content?.answer ?? answer.default)) : undefined
  }

/** Reports the seconds that have passed, which keeps a client from giving up on a long command. */
const withProgress = <A>({ _meta, sendNotification }: Extra, name: string, work: Promise<A>): Promise<A> => {
  const progressToken = _meta?.progressToken
  if (progressToken === undefined) return work
  let progress = 0
  const report = (): void => {
    const params = { progressToken, progress, message: `${name} has run for ${progress++} s` }
    sendNotification({ method: "notifications/progress", params }).catch(() => {})
  }
  report()
  const timer = setInterval(report, progressMillis)
  return work.finally(() => clearInterval(timer))
}

export interface Connected {
  /** Resolves when the calls that are under way have been answered. */
  readonly idle: () => Promise<unknown>
  /** Resolves when the transport has closed and the session has ended. */
  readonly closed: Promise<void>
  readonly close: () => Promise<void>
}

/** `readableBytes` is the largest file that the transport carries. */
export const connect = async (handlers: Handlers, transport: Transport, readableBytes: number): Promise<Connected> => {
  const connection = await handlers.connect()
  const { instructions } = connection
  const server = new Server(
    { name: "hermes", version: handlers.version },
    { capabilities: { tools: {}, resources: {} }, ...(instructions && { instructions }) }
  )
  const calls = new Set<Promise<unknown>>()
  /** The only resources: the files that this connection was sent, by their address. */
  const sent = new Map<string, string>()

  const callTool = async ({ params }: Mcp.CallToolRequest, extra: Extra): Promise<Mcp.CallToolResult> => {
    const { name } = params
    if (!handlers.names.includes(name)) throw new Mcp.McpError(Mcp.ErrorCode.InvalidParams, `Unknown tool: ${name}`)
    const ask = server.getClientCapabilities()?.elicitation?.form === undefined ? undefined : elicitation(extra)
    const result = await withProgress(
      extra,
      name,
      connection.call({ name, input: params.arguments ?? {}, signal: extra.signal, ask })
    )
    const content: Array<Mcp.ContentBlock> = [{ type: "text", text: JSON.stringify(result) }]
    const path = name === "send_file" ? result.path : result.screenshot_path
    if (typeof path === "string") {
      sent.set(pathToFileURL(path).href, path)
      content.push(fileContent(path, await connection.sent(path, maxPictureBytes)))
    }
    return { content, structuredContent: result, isError: result.error !== undefined }
  }

  server.setRequestHandler(Mcp.ListToolsRequestSchema, async () => ({
    tools: (await connection.listed()).map(toListing)
  }))
  server.setRequestHandler(Mcp.CallToolRequestSchema, (request, extra) => {
    const call = callTool(request, extra)
    const settled: Promise<unknown> = call.catch(() => {}).then(() => calls.delete(settled))
    calls.add(settled)
    return call
  })
  server.setRequestHandler(Mcp.ListResourceTemplatesRequestSchema, () => ({ resourceTemplates: [] }))
  server.setRequestHandler(Mcp.ListResourcesRequestSchema, () => ({
    resources: Array.from(sent, ([uri, path]) => ({ uri, name: basename(path) }))
  }))
  server.setRequestHandler(Mcp.ReadResourceRequestSchema, async ({ params: { uri } }) => {
    const path = sent.get(uri)
    const bytes = path === undefined ? undefined : await connection.sent(path, readableBytes)
    if (path !== undefined && bytes !== undefined) return { contents: [resourceContents(path, bytes)] }
    throw new Mcp.McpError(
      resourceNotFound,
      `That is no file from send_file, or it has gone, holds a secret or is over ${readableBytes} bytes.`
    )
  })
  const closed = new Promise<void>((resolve) => {
    server.onclose = resolve
  }).then(connection.close)
  await server.connect(transport)
  return { idle: () => Promise.all(calls), closed, close: () => server.close().then(() => closed) }
}
