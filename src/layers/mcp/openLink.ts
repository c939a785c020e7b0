/** One connection to an MCP server. This is the entry of the bundle's chunk that holds the SDK's client. */

import { Client } from "@modelcontextprotocol/sdk/client"
import { SSEClientTransport, SseError } from "@modelcontextprotocol/sdk/client/sse.js"
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js"
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js"
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js"
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/sdk/types.js"
import {
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  ToolListChangedNotificationSchema
} from "@modelcontextprotocol/sdk/types.js"
import type { RemoteResult, RemoteTool } from "../../domain/mcp/RemoteTool.js"
import type { ServerSpec, ServerTransport } from "../../domain/mcp/ServerSpec.js"
import type { ServerStart } from "../../services/mcp/ToolServers.js"
import { messageOf } from "../os/systemError.js"
import { atMost } from "../os/within.js"
import { fetchWith } from "../web/fetchWith.js"
import { systemNetwork } from "../web/Network.js"
import type { OpenTransport } from "./childTransport.js"
import { childTransport } from "./childTransport.js"
import { sandboxTransport } from "./sandboxTransport.js"

export interface Link {
  readonly tools: (signal: AbortSignal) => Promise<ReadonlyArray<RemoteTool>>
  readonly call: (tool: string, input: unknown, seconds: number, signal: AbortSignal) => Promise<RemoteResult>
  readonly close: () => Promise<void>
}

const maxPages = 50

const httpTransport = ({
  kind,
  url,
  headers,
  outbound
}: Exclude<ServerTransport, { kind: "stdio" | "sandboxed" }>): OpenTransport => {
  const options = { fetch: fetchWith(systemNetwork, outbound), requestInit: { headers } }
  const transport = new (kind === "sse" ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), options)
  return {
    transport: transport as Transport,
    lastWords: () => "",
    close: async () => {
      if ("terminateSession" in transport)
        await atMost(
          transport.terminateSession().catch(() => {}),
          1000
        )
    }
  }
}

const carrierFor = async (way: ServerTransport, sandboxed: ServerStart | undefined): Promise<OpenTransport> => {
  if (way.kind !== "sandboxed") return way.kind === "stdio" ? childTransport(way) : httpTransport(way)
  if (sandboxed === undefined) throw new Error("it has no sandbox to start in")
  return sandboxTransport(sandboxed, way.hint)
}

const textOf = (block: ContentBlock): string => {
  if (block.type === "text") return block.text
  if (block.type === "resource_link") return `[a link to ${block.uri}]`
  if (block.type !== "resource") return `[${block.mimeType} data, which cannot be shown]`
  return "text" in block.resource ? block.resource.text : `[the bytes of ${block.resource.uri}, which cannot be shown]`
}

/** The SDK's own `listTools` compiles each output schema, so one bad schema would cost the server all its tools. */
const listTools = async (client: Client, options: RequestOptions): Promise<Array<RemoteTool>> => {
  const tools: Array<RemoteTool> = []
  let cursor: string | undefined
  for (let page = 0; page < maxPages && client.getServerCapabilities()?.tools !== undefined; page++) {
    const listed = await client.request(
      { method: "tools/list", params: cursor === undefined ? {} : { cursor } },
      ListToolsResultSchema,
      options
    )
    for (const { name, description = "", inputSchema, annotations } of listed.tools) {
      const { $schema, ...schema } = inputSchema
      const onlyReads = annotations?.readOnlyHint === true
      tools.push({ name, description, inputSchema: schema, onlyReads })
    }
    cursor = listed.nextCursor
    if (!cursor) break
  }
  return tools
}

/** `ending` gives up a connection that is not yet made. `onEnd` hears that a made one is of no more use. */
export const openLink = async (
  spec: ServerSpec,
  ending: AbortSignal,
  onEnd: () => void,
  sandboxed?: ServerStart
): Promise<Link> => {
  const carrier = await carrierFor(spec.way, sandboxed)
  const client = new Client({ name: "hermes", version: "1" })
  const timeout = spec.connectSeconds * 1000
  const close = (): Promise<void> => carrier.close().then(() => client.close())
  const explain = (error: unknown, setting: string): never => {
    const code = error instanceof McpError ? error.code : undefined
    if (code === ErrorCode.RequestTimeout) throw new Error(`no answer within mcp_servers.${spec.name}.${setting}`)
    if (code === ErrorCode.ConnectionClosed) throw new Error(`it ended. ${carrier.lastWords()}`)
    // Only an answer in the protocol shows that the session still lives.
    if (code === undefined) onEnd()
    throw new Error(`${error instanceof StreamableHTTPError ? `status ${error.code}. ` : ""}${messageOf(error)}`)
  }
  let hasChanged = false
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
    hasChanged = true
  })
  // The SDK's timeout starts only after an SSE stream has opened.
  const late = new Promise<never>((_, reject) => {
    const giveUp = (): void => reject(new McpError(ErrorCode.RequestTimeout, ""))
    setTimeout(giveUp, timeout).unref()
    if (ending.aborted) giveUp()
    ending.addEventListener("abort", giveUp)
  })
  // A server that does not list its tools has failed to connect, and is not waited for in every turn.
  const listed = client.connect(carrier.transport, { timeout }).then(() => listTools(client, { timeout }))
  let tools = await Promise.race([listed, late]).catch(async (error: unknown) => {
    await close()
    return explain(error, "connect_timeout")
  })
  client.onclose = onEnd
  let isPinging = false
  // When a stream breaks, the SDK lets the calls on it wait out their time. Closing the client fails them.
  client.onerror = async (error) => {
    if (error instanceof SseError) return client.close()
    if (isPinging || !error.message.startsWith("SSE stream disconnected")) return
    isPinging = true
    await client.ping({ timeout }).catch((failure) => (failure instanceof McpError ? undefined : client.close()))
    isPinging = false
  }
  return {
    close,
    tools: async (signal) => {
      if (!hasChanged) return tools
      hasChanged = false
      tools = await listTools(client, { timeout, signal }).catch((error) => {
        hasChanged = true
        return explain(signal.aborted ? new McpError(ErrorCode.RequestTimeout, "") : error, "connect_timeout")
      })
      return tools
    },
    call: async (name, input, seconds, signal) => {
      const { content, structuredContent, isError } = (await client
        .callTool({ name, arguments: input as Record<string, unknown> }, undefined, { timeout: seconds * 1000, signal })
        .catch((error) =>
          explain(signal.aborted ? new McpError(ErrorCode.RequestTimeout, "") : error, "timeout")
        )) as CallToolResult
      const text = content.map(textOf).join("\n") || (structuredContent ? JSON.stringify(structuredContent) : "")
      return { text, isError: isError === true }
    }
  }
}
