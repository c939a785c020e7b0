/** From the settings and `~/.ssh/config` to the connections that lead to the sandbox. */
import * as Either from "effect/Either"
import type { Directive, Read } from "./directives.js"
import { refuse } from "./directives.js"
import type { Hop, Local } from "./Hop.js"
import { expand, hostTokens, portOf, toHop } from "./Hop.js"
import type { SshSpec } from "./SshSpec.js"
import type { SshFiles, Target } from "./selectDirectives.js"
import { selectDirectives } from "./selectDirectives.js"

export interface SshRoute {
  /** In the order that they are dialled. */
  readonly jumps: ReadonlyArray<Hop>
  readonly destination: Hop
  readonly warnings: ReadonlyArray<string>
}

const maxJumpDepth = 8

const jumpTarget = (line: Directive, text: string, index: number): Read<Target> => {
  const [, user, bracketed, name, portText] =
    /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[([\w:.%-]+)\]|([\w.-]+))(?::(\d+))?$/.exec(text) ?? []
  const host = bracketed ?? name
  const port = portOf(portText ?? "")
  return host === undefined || (portText !== undefined && port === undefined)
    ? refuse(line, "must be a list of [user@]host[:port], with commas between.")
    : Either.right({ host, user, port, isRouted: index > 0, isPinned: false })
}

const routeTo = (target: Target, files: SshFiles, local: Local, depth: number): Read<SshRoute> =>
  Either.gen(function* () {
    const selection = yield* selectDirectives(target, files, local)
    const destination = yield* toHop(target, selection, local)
    const line = selection.first.get("proxy")
    if (line === undefined || line.values[0]?.toLowerCase() === "none")
      return { jumps: [], destination, warnings: selection.warnings }
    if (depth === maxJumpDepth)
      return yield* refuse(
        line,
        `leads in a circle, or over ${maxJumpDepth} deep. Set ProxyJump none for the first jump host.`
      )
    const list = yield* expand(line, line.values.join(" "), hostTokens(destination))
    const targets = yield* Either.all(list.split(",").map((text, index) => jumpTarget(line, text, index)))
    const legs = yield* Either.all(targets.map((jump) => routeTo(jump, files, local, depth + 1)))
    return {
      jumps: legs.flatMap((leg) => [...leg.jumps, leg.destination]),
      destination,
      warnings: [...selection.warnings, ...legs.flatMap((leg) => leg.warnings)]
    }
  })

/** The settings win over the file, and concern the destination alone. */
export const planRoute = (
  spec: SshSpec,
  files: SshFiles,
  machine: Omit<Local, "home" | "variables">
): Read<SshRoute> => {
  const { host, user, key, home, variables } = spec
  const target = {
    host,
    user,
    port: spec.port,
    isRouted: false,
    isPinned: spec.hostIsPinned
  }
  return Either.map(routeTo(target, files, { ...machine, home, variables }, 0), (route) =>
    key === undefined ? route : { ...route, destination: { ...route.destination, identityFiles: [key] } }
  )
}
