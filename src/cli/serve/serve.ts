import * as Effect from "effect/Effect"
import { portOf } from "../../domain/gateway/http.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, toggle, valued } from "../core/CliCommand.js"
import { UsageError } from "../core/UsageError.js"

export const serve: CliCommand = defineCommand(
  {
    isolated: toggle("isolated", "Serve this profile alone, and open no other's files."),
    host: valued("host", "HOST", "Listen on this address. Default: API_SERVER_HOST, or 127.0.0.1."),
    port: valued("port", "PORT", "Listen on this port, or with 0 on a free one. Default: API_SERVER_PORT, or 8642.")
  },
  {
    name: "serve",
    summary: "Serve the agent as an OpenAI-compatible chat API.",
    details: "Clients send the profile's API_SERVER_KEY. For a risky command, approvals.unattended_mode decides.",
    examples: ["hermes serve", "hermes -p work serve --isolated --port 9000"],
    isService: true,
    run: (options) =>
      options.port !== undefined && portOf(options.port) === undefined
        ? new UsageError({ message: "--port must be a number from 0 to 65535." })
        : Effect.flatMap(
            Effect.promise(() => import("./runServe.js")),
            ({ runServe }) => runServe(options)
          )
  }
)
