import * as Effect from "effect/Effect"
import { portOf } from "../../domain/gateway/http.js"
import { terminalOverrides } from "../config/overlay.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, toggle, valued } from "../core/CliCommand.js"
import { UsageError } from "../core/UsageError.js"
import { placeFlags } from "../terminal/exec.js"

const defaults = { host: "127.0.0.1", port: 8643 }

const serve: CliCommand = defineCommand(
  {
    backend: placeFlags.backend,
    project: valued("project", "DIR", "Work in this directory. On Docker, mount it at /workspace."),
    http: toggle("http", "Serve streamable HTTP, with a bearer token, in place of stdio."),
    host: valued("host", "HOST", `Listen on this address. Default: ${defaults.host}.`),
    port: valued("port", "PORT", `Listen on this port, or with 0 on a free one. Default: ${defaults.port}.`)
  },
  {
    name: "serve",
    summary: "Serve the tools over MCP, under this profile's policy.",
    details:
      "One connection is one session. A risky command asks through the client, or else approvals.unattended_mode decides.",
    examples: [
      "hermes mcp serve",
      "hermes -p work mcp serve --backend docker --project .",
      "hermes mcp serve --http --port 9000"
    ],
    directory: ({ project }) => project,
    overrides: ({ backend, project }) => [
      ...terminalOverrides({ backend }),
      ...terminalOverrides(project === undefined ? {} : { cwd: ".", docker_mount_cwd_to_workspace: "true" }).map(
        (each) => ({ ...each, via: "--project" })
      )
    ],
    run: ({ http, host, port }) => {
      if (port !== undefined && portOf(port) === undefined)
        return new UsageError({ message: "--port must be a number from 0 to 65535." })
      const listens = http || host !== undefined || port !== undefined
      const address = { host: host || defaults.host, port: Number(port ?? defaults.port) }
      return Effect.flatMap(
        Effect.promise(() => import("./serve.js")),
        (loaded) => loaded.serve(listens ? address : undefined)
      )
    }
  }
)

export const mcp: CliCommand = defineCommand(
  {},
  {
    name: "mcp",
    summary: "Give another agent this profile's tools and sandbox.",
    examples: serve.examples,
    subcommands: [serve],
    run: () => new UsageError({ message: "Give a subcommand: `hermes mcp serve`." })
  }
)
