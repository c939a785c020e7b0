import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import { ServerFailed } from "../../domain/mcp/RemoteTool.js"
import type { ServerSpec } from "../../domain/mcp/ServerSpec.js"
import type { ServerStart, ToolServers } from "../../services/mcp/ToolServers.js"
import { messageOf } from "../os/systemError.js"
import type { Link } from "./openLink.js"

interface Entry {
  readonly way: string
  readonly link: Promise<Link>
  readonly ending: AbortController
  /** When to try again, once it has failed or ended. */
  renewAt: number
}

const retryMillis = 60_000

const attempt = <A>(server: string, work: (signal: AbortSignal) => Promise<A>): Effect.Effect<A, ServerFailed> =>
  Effect.tryPromise({ try: work, catch: (error) => new ServerFailed({ server, reason: messageOf(error) }) })

const close = async ({ ending, link }: Entry): Promise<void> => {
  ending.abort()
  await link.then(
    (open) => open.close(),
    () => undefined
  )
}

const wayOf = ({ way }: ServerSpec, sandboxed: ServerStart | undefined): string =>
  JSON.stringify([
    way,
    sandboxed?.key,
    "outbound" in way &&
      Object.values(way.outbound.proxies ?? {}).map((proxy) => proxy && Redacted.value(proxy.address))
  ])

const open = (spec: ServerSpec, sandboxed: ServerStart | undefined): Entry => {
  const ending = new AbortController()
  const onEnd = (): void => {
    entry.renewAt = 0
  }
  const link = import("./openLink.js").then(({ openLink }) => openLink(spec, ending.signal, onEnd, sandboxed))
  const entry: Entry = { way: wayOf(spec, sandboxed), link, ending, renewAt: Number.POSITIVE_INFINITY }
  link.catch(() => {
    entry.renewAt = Date.now() + retryMillis
  })
  return entry
}

/** The SDK is loaded by the first connection. Closing the scope ends every server that it started. */
export const make: Effect.Effect<ToolServers["Type"], never, Scope.Scope> = Effect.gen(function* () {
  const profiles = new Map<string, Map<string, Entry>>()
  const closing = new Set<Promise<unknown>>()
  const retire = (entry: Entry): void => {
    const done = close(entry).finally(() => closing.delete(done))
    closing.add(done)
  }
  const keepOnly = (profile: string, servers: ReadonlyArray<string>): Effect.Effect<void> =>
    Effect.promise(() => {
      for (const [name, entry] of profiles.get(profile) ?? []) {
        if (!servers.includes(name) && profiles.get(profile)?.delete(name)) retire(entry)
      }
      return Promise.allSettled(closing)
    })
  yield* Effect.addFinalizer(() =>
    Effect.forEach([...profiles.keys()], (profile) => keepOnly(profile, []), { concurrency: "unbounded" })
  )
  return {
    keepOnly,
    connect: (profile, spec, sandboxed) =>
      attempt(spec.name, () => {
        const entries = profiles.get(profile) ?? new Map<string, Entry>()
        const known = entries.get(spec.name)
        if (known?.way === wayOf(spec, sandboxed) && Date.now() < known.renewAt) return known.link
        if (known !== undefined) retire(known)
        const entry = open(spec, sandboxed)
        profiles.set(profile, entries.set(spec.name, entry))
        return entry.link
      }).pipe(
        Effect.map((link) => ({
          tools: attempt(spec.name, link.tools),
          call: (tool, input, seconds) => attempt(spec.name, (signal) => link.call(tool, input, seconds, signal))
        }))
      )
  }
})
