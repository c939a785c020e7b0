import * as Effect from "effect/Effect"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand, json, operand, toggle, valued } from "../core/CliCommand.js"

const running = Effect.promise(() => import("./run.js"))

const runHere: CliCommand["run"] = () => Effect.flatMap(running, ({ run }) => run())

const run: CliCommand = defineCommand(
  { health: valued("health", "HOST:PORT", "Answer an orchestrator's probes there, at /live and /ready.") },
  {
    name: "run",
    summary: "Run the gateway in the foreground.",
    details: [
      "It follows changes to the profiles' files. SIGHUP also retries the bots that failed. SIGTERM lets running turns finish.",
      "The exit status is 1 if another gateway holds the home, and 78 if the default profile's gateway is to serve this one."
    ].join("\n"),
    examples: ["hermes gateway run", "hermes -p work gateway run"],
    instead: { "--replace": "Run `hermes gateway stop` first. For a service, run `hermes gateway install --force`." },
    isService: true,
    run: ({ health }) => Effect.flatMap(running, ({ run }) => run(health))
  }
)

const status: CliCommand = defineCommand(
  { json },
  {
    name: "status",
    summary: "Show which gateway serves the profile, and each bot's state.",
    details: "The exit status is 3 if none does.",
    examples: ["hermes gateway status", "hermes -p work gateway status --json"],
    run: (input) =>
      Effect.flatMap(
        Effect.promise(() => import("./status.js")),
        ({ showStatus }) => showStatus(input)
      )
  }
)

const installing = Effect.promise(() => import("./install.js"))
const stopping = Effect.promise(() => import("./stop.js"))

const user = valued("user", "NAME", "Make it a system service that runs as this account.")

const install: CliCommand = defineCommand(
  {
    supervisor: valued("supervisor", "NAME", "systemd, launchd or s6. Default: this system's."),
    dir: valued("dir", "DIR", "Write it here. For s6, the scan directory."),
    user,
    dryRun: toggle("dry-run", "Print the files, and write nothing."),
    force: toggle("force", "Replace a file that something else wrote, and keep it as .bak.")
  },
  {
    name: "install",
    summary: "Write the files with which a supervisor runs the gateway, and say how to start it.",
    examples: ["hermes gateway install", "hermes -p work gateway install --supervisor s6 --dir /run/service"],
    run: (input) => Effect.flatMap(installing, ({ install }) => install(input))
  }
)

const boot: CliCommand = defineCommand(
  { json, user, dir: operand("DIR") },
  {
    name: "boot",
    summary: "Give each profile an s6 service in DIR, when a container starts.",
    details:
      "A named profile's is left down if the default's gateway serves it, if it was stopped, or if it has never run.",
    examples: ["hermes gateway boot /run/service --user hermes"],
    run: (input) => Effect.flatMap(installing, ({ boot }) => boot(input))
  }
)

const stop: CliCommand = defineCommand(
  {},
  {
    name: "stop",
    summary: "Stop the profile's gateway, and wait until its running turns have finished.",
    examples: ["hermes gateway stop"],
    run: () => Effect.flatMap(stopping, ({ stop }) => stop)
  }
)

const restart: CliCommand = defineCommand(
  {},
  {
    name: "restart",
    summary: "Stop it, and have its supervisor start it again. With none, run it here.",
    details: "A change of settings needs no restart.",
    examples: ["hermes gateway restart"],
    isService: true,
    run: (input) =>
      stopping.pipe(
        Effect.flatMap(({ restartSupervised }) => restartSupervised),
        Effect.flatMap((isBack) => (isBack ? Effect.succeed(0) : runHere(input)))
      )
  }
)

export const gateway: CliCommand = defineCommand(
  {},
  {
    name: "gateway",
    summary: "Serve chat bots, webhooks and cron jobs, for one profile or many. The default is `run`.",
    examples: ["hermes gateway run", "hermes gateway status"],
    subcommands: [run, status, install, stop, restart, boot],
    instead: { start: "Use `hermes gateway run`, or the command that `hermes gateway install` prints." },
    isService: true,
    run: runHere
  }
)
