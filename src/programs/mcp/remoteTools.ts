/** The tools of the profile's MCP servers, as the agent loop offers them. */

import * as Effect from "effect/Effect"
import { mapTexts } from "../../domain/agent/Message.js"
import type { RemoteTool } from "../../domain/mcp/RemoteTool.js"
import { offeredName, offeredSchema, redactError, ServerFailed } from "../../domain/mcp/RemoteTool.js"
import type { ServerEntry, ServerSpec } from "../../domain/mcp/ServerSpec.js"
import { serverEntries } from "../../domain/mcp/ServerSpec.js"
import { headAndTail } from "../../domain/terminal/forModel.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { Launch } from "../../services/Launch.js"
import type { Connection } from "../../services/mcp/ToolServers.js"
import { ToolServers } from "../../services/mcp/ToolServers.js"
import { Notices } from "../../services/Notices.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { admit, outcomeOf } from "../approvals/makeGate.js"
import type { OfferedTool, ToolResult, ToolServices } from "../tools/Tool.js"
import { asToolCall, forModel, mayUse } from "../tools/Tool.js"
import { sandboxedServer } from "./sandboxedServer.js"

export type RemoteServices = ToolServices | ToolServers | Launch

export interface ServerState {
  readonly name: string
  readonly offers: ReadonlyArray<OfferedTool>
  /** Why it has none. */
  readonly fault?: string
}

const longestDescription = 4000

const entries: Effect.Effect<ReadonlyArray<ServerEntry>, never, ProfileConfig | Launch> = Effect.gen(function* () {
  const { resolution, profile } = yield* ProfileConfig
  return serverEntries(yield* resolution, (yield* Launch).host, profile.directory)
})

/** Known values go first, since a pattern may take only a part of one. */
const asError = (text: string): Effect.Effect<string, never, SecretScope> =>
  Effect.flatMap(SecretScope, ({ redact }) => Effect.flatMap(redact(text), (rest) => forModel(redactError(rest))))

const describe = (server: string, { reason }: ServerFailed): string => `The MCP server ${server} failed: ${reason}`

const connect = Effect.fnUntraced(function* (
  spec: ServerSpec
): Effect.fn.Return<Connection, ServerFailed, RemoteServices> {
  const { name: server, way } = spec
  const start = way.kind === "sandboxed" ? sandboxedServer(server, way) : Effect.succeed(undefined)
  const sandboxed = yield* Effect.mapError(start, ({ message }) => new ServerFailed({ server, reason: message }))
  return yield* (yield* ToolServers).connect((yield* ProfileConfig).profile.name, spec, sandboxed)
})

/** The files may have changed since the tool was offered, so it is judged again. */
const callRemote = (
  server: string,
  tool: RemoteTool,
  input: unknown
): Effect.Effect<ToolResult, never, RemoteServices> =>
  Effect.gen(function* () {
    const name = offeredName(server, tool.name)
    const spec = (yield* entries).find((entry) => entry.name === server)?.spec
    if (spec?._tag !== "Right" || !spec.right.admits(tool) || !(yield* mayUse({ name, server })))
      return { error: `${name} has been turned off. Only the user can turn it on.` }
    const command = `${name} ${headAndTail(JSON.stringify(input) ?? "")}`
    const close = yield* admit({ kind: "tool call", command, name, flagged: undefined }, (yield* TerminalScope).policy)
    const { text, isError } = yield* connect(spec.right).pipe(
      Effect.flatMap((connection) => connection.call(tool.name, input, spec.right.callSeconds)),
      Effect.onExit((exit) => close(outcomeOf(exit)))
    )
    return isError ? { error: yield* asError(text || "The tool failed.") } : { result: yield* forModel(text) }
  }).pipe(
    Effect.catchTag("ServerFailed", (failure) =>
      Effect.map(asError(describe(server, failure)), (error): ToolResult => ({ error }))
    ),
    asToolCall(`mcp:${server}`)
  )

const offersOf = Effect.fnUntraced(function* (
  spec: ServerSpec
): Effect.fn.Return<ReadonlyArray<OfferedTool>, ServerFailed, RemoteServices> {
  const { name: server, admits } = spec
  const { redact } = yield* (yield* ProfileConfig).resolution
  const [servers, launch] = [yield* ToolServers, yield* Launch]
  const tools = yield* (yield* connect(spec)).tools
  const offers = tools.filter(admits).map(
    (tool): OfferedTool => ({
      name: offeredName(server, tool.name),
      server,
      description: redact(tool.description).slice(0, longestDescription),
      inputSchema: mapTexts(offeredSchema(tool.inputSchema), redact),
      call: (input) =>
        callRemote(server, tool, input).pipe(
          Effect.provideService(ToolServers, servers),
          Effect.provideService(Launch, launch)
        )
    })
  )
  return yield* Effect.filter(offers, mayUse)
})

const stateOf = ({ name, spec }: ServerEntry): Effect.Effect<ServerState, never, RemoteServices> => {
  const failed = (text: string): Effect.Effect<ServerState, never, SecretScope> =>
    Effect.map(asError(text), (fault) => ({ name, offers: [], fault }))
  return spec._tag === "Left"
    ? failed(spec.left)
    : Effect.matchEffect(offersOf(spec.right), {
        onSuccess: (offers) => Effect.succeed({ name, offers }),
        onFailure: (failure) => failed(describe(name, failure))
      })
}

/** Connects to each server that this surface may use. Under a broken policy none is started (law 4). */
const serverStates: Effect.Effect<ReadonlyArray<ServerState>, never, RemoteServices> = Effect.gen(function* () {
  if (yield* Effect.isFailure((yield* TerminalScope).policy)) return []
  const all = yield* entries
  yield* (yield* ToolServers).keepOnly(
    (yield* ProfileConfig).profile.name,
    all.map(({ name }) => name)
  )
  const wanted = yield* Effect.filter(all, ({ name }) => mayUse({ name: "", server: name }))
  return yield* Effect.forEach(wanted, stateOf, { concurrency: 8 })
})

export const reloadServers: Effect.Effect<ReadonlyArray<ServerState>, never, RemoteServices> = Effect.gen(function* () {
  yield* (yield* ToolServers).keepOnly((yield* ProfileConfig).profile.name, [])
  return yield* serverStates
})

/** A server that fails costs a warning and its own tools, never the turn. */
export const remoteTools: Effect.Effect<ReadonlyArray<OfferedTool>, never, RemoteServices> = Effect.gen(function* () {
  const { warn } = yield* Notices
  const named = new Map<string, OfferedTool>()
  for (const { name, offers, fault } of yield* serverStates) {
    if (fault !== undefined) yield* warn(fault)
    for (const offer of offers) {
      if (!named.has(offer.name)) named.set(offer.name, offer)
      else
        yield* warn(`Two MCP tools are both called ${offer.name}, so that of ${name} is left out. Rename the server.`)
    }
  }
  return [...named.values()]
})
