/** The sandbox of one MCP server. It is not the commands', which could read the server's secrets or change its code. */
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { TerminalPolicy } from "../policy/TerminalPolicy.js"
import { toPolicy } from "../policy/TerminalPolicy.js"
import type { SandboxSpec } from "../sandbox/SandboxSpec.js"
import type { PolicyUnavailable } from "../terminal/PolicyUnavailable.js"
import type { SandboxedServer } from "./ServerSpec.js"

const nothingShared = {
  "terminal.container_persistent": false,
  "terminal.docker_shared_container_key": "",
  "terminal.env_passthrough": [],
  "terminal.docker_forward_env": [],
  "terminal.credential_files": []
}

const withOwnCaches = (sandbox: SandboxSpec, name: string): SandboxSpec =>
  "project" in sandbox && sandbox.project !== undefined
    ? {
        ...sandbox,
        project: { ...sandbox.project, storage: `${sandbox.project.storage}-mcp/${name.replace(/[^\w-]/g, "_")}` }
      }
    : sandbox

/** A secret that is bound to hosts enters no sandbox, in a variable or an argument. */
export const withPlaceholders = (text: string, { network }: TerminalPolicy): string =>
  network.credentials.reduce(
    (rest, { value, placeholder }) => rest.replaceAll(Redacted.value(value), () => placeholder),
    text
  )

export const serverPolicy = (
  { network }: TerminalPolicy,
  name: string,
  { environment }: SandboxedServer
): Either.Either<TerminalPolicy, PolicyUnavailable> => {
  const input = network.madeFrom()
  const settings = { ...input.resolution.settings, ...nothingShared }
  return Either.map(toPolicy({ ...input, resolution: { ...input.resolution, settings } }), (policy) => {
    const { credentials } = policy.network
    const usual = [...policy.environment].filter(([variable]) => !credentials.some((each) => each.name === variable))
    const own = Object.entries(environment).map(
      ([variable, text]) => [variable, Redacted.make(withPlaceholders(text, policy))] as const
    )
    return {
      ...policy,
      sandbox: withOwnCaches(policy.sandbox, name),
      environment: new Map([...usual, ...own]),
      granted: Object.keys(environment),
      warnings: []
    }
  })
}
