/** A tool of an MCP server, and how it and its answers reach a model. */

import * as Data from "effect/Data"
import * as Hash from "effect/Hash"
import { isRecord } from "effect/Predicate"
import { mask, redactCommand } from "../config/secrets/redact.js"

export interface RemoteTool {
  readonly name: string
  readonly description: string
  readonly inputSchema: Readonly<Record<string, unknown>>
  /** The server's own claim. */
  readonly onlyReads: boolean
}

export interface RemoteResult {
  readonly text: string
  readonly isError: boolean
}

/** The reason is the server's or the system's, and may hold a secret. */
export class ServerFailed extends Data.TaggedError("ServerFailed")<{
  readonly server: string
  readonly reason: string
}> {}

/** The most that the model APIs take. */
const longestName = 64

/** A hash keeps apart the names that are cut, and those in another script, of which only underscores are left. */
export const offeredName = (server: string, tool: string): string => {
  const whole = `mcp__${server}__${tool}`
  const name = whole.replace(/\W/g, "_")
  if (name.length <= longestName && /^[ -~]*$/.test(whole)) return name
  return `${name.slice(0, longestName - 9)}_${(Hash.string(whole) >>> 0).toString(16).padStart(8, "0")}`
}

/**
 * The model APIs refuse a whole request for one schema with a choice at its top. So its branches' properties are offered
 * together, and the server checks how they combine.
 */
export const offeredSchema = (schema: RemoteTool["inputSchema"]): RemoteTool["inputSchema"] => {
  const { anyOf, oneOf, allOf, not: _not, enum: _enum, ...rest } = schema
  const branches = [anyOf, oneOf, allOf].flat().filter(isRecord)
  const shapes = new Map<string, Array<unknown>>()
  for (const [name, shape] of branches.flatMap(({ properties }) => Object.entries(properties ?? {})))
    shapes.set(name, [...(shapes.get(name) ?? []), shape])
  const shared = Array.from(shapes, ([name, all]) => [name, all.length === 1 ? all[0] : { anyOf: all }])
  return { ...rest, properties: { ...Object.fromEntries(shared), ...(rest.properties as object) } }
}

const credentials: RegExp =
  /\b(?:ghp_|sk-)[\w-]+|(?<=\bbearer\s{1,4})[^\s"']+|(?<=(?:token|key|password|secret)=)[^\s&,;"']+/gi

/** A server's error may quote a credential that the profile does not know, so this hides more than a command would. */
export const redactError = (text: string): string => redactCommand(text).replace(credentials, mask)
