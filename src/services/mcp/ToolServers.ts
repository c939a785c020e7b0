import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { RemoteResult, RemoteTool, ServerFailed } from "../../domain/mcp/RemoteTool.js"
import type { ServerSpec } from "../../domain/mcp/ServerSpec.js"

export interface Connection {
  readonly tools: Effect.Effect<ReadonlyArray<RemoteTool>, ServerFailed>
  /** Interrupting it tells the server to stop. */
  readonly call: (tool: string, input: unknown, seconds: number) => Effect.Effect<RemoteResult, ServerFailed>
}

export interface RunningServer {
  readonly write: (data: Uint8Array) => Promise<void>
  readonly closeInput: () => Promise<void>
  readonly ended: Promise<unknown>
  /** Ends its processes and its session. */
  readonly close: () => Promise<void>
}

/** The way to start a server in its sandbox. */
export interface ServerStart {
  /** Another key needs another sandbox. It holds secrets, and never leaves memory. */
  readonly key: string
  readonly start: (output: (chunk: Uint8Array) => void) => Promise<RunningServer>
}

/** The connections to MCP servers. No two profiles share one. */
export class ToolServers extends Context.Tag("hermes/ToolServers")<
  ToolServers,
  {
    /** The open one, unless it has ended or the spec has changed. A failure to connect is remembered for a minute. */
    readonly connect: (
      profile: string,
      spec: ServerSpec,
      sandboxed?: ServerStart
    ) => Effect.Effect<Connection, ServerFailed>
    /** Closes the profile's connections to all other servers. */
    readonly keepOnly: (profile: string, servers: ReadonlyArray<string>) => Effect.Effect<void>
  }
>() {}
