import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import { builtInBackends } from "../../../domain/config/backendNames.js"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { PluginEntry, PluginSpec } from "../../../domain/sandbox/plugin/PluginSpec.js"
import { closest, didYouMean } from "../../../domain/text/closest.js"
import { Notices } from "../../../services/Notices.js"
import type { Backend, Claim, Sandbox, SandboxProcess } from "../../../services/sandbox/Backends.js"
import { messageOf } from "../../os/systemError.js"
import { within } from "../../os/within.js"
import { fromStreams } from "../streams.js"
import type { PluginBackend, PluginProcess, PluginSandbox } from "./contract.js"
import { loadPlugin } from "./loadPlugin.js"

const closeSeconds = 120

const findBackend = ({
  name,
  plugins
}: PluginSpec): Effect.Effect<
  { readonly entry: PluginEntry; readonly backend: PluginBackend },
  BackendFailed,
  Notices
> =>
  Effect.gen(function* () {
    const loaded = yield* Effect.forEach(plugins, (entry) =>
      Effect.promise(async () => ({ entry, ...(await loadPlugin(entry)) }))
    )
    const all = loaded.flatMap(({ entry, backends }) => backends.map((backend) => ({ entry, backend })))
    for (const { entry, backend } of all.filter((each) => builtInBackends.includes(each.backend.name.toLowerCase())))
      yield* (yield* Notices).warn(`The plugin ${entry.name} cannot replace the built-in ${backend.name} backend.`)
    const [first, second] = all.filter(({ backend }) => backend.name.toLowerCase() === name)
    if (first !== undefined && second === undefined) return first
    const faults = loaded.flatMap(({ entry, fault }) =>
      fault === undefined ? [] : [` The plugin ${entry.name} ${fault}.`]
    )
    const meant = didYouMean(
      closest(
        name,
        all.map(({ backend }) => backend.name)
      )
    )
    const reason =
      first === undefined
        ? `it is not built in, and no plugin in plugins.enabled registers it.${meant}${faults.join("")}`
        : `the plugins ${first.entry.name} and ${second?.entry.name} both register it. Enable only one.`
    return yield* new BackendFailed({ backend: name, reason })
  })

const toProcess = ({ stdin, stdout, stderr, status }: PluginProcess, wanted: AbortSignal): SandboxProcess => {
  if (
    ![stdin, stdout, stderr].every((stream) => typeof stream?.on === "function") ||
    typeof status?.then !== "function"
  )
    throw new Error("its `spawn` must give the streams stdin, stdout and stderr, and a promise of the status.")
  return fromStreams({
    stdin,
    stdout,
    stderr,
    status: status.then(
      (code) => code ?? undefined,
      () => undefined
    ),
    abandon: () => {
      for (const stream of [stdin, stdout, stderr]) stream.destroy()
    },
    wanted
  })
}

const open = (spec: PluginSpec, claim: Claim): Effect.Effect<Sandbox, BackendFailed, Scope.Scope | Notices> =>
  Effect.gen(function* () {
    const { warn } = yield* Notices
    const { entry, backend } = yield* findBackend(spec)
    const call = <A>(action: (signal: AbortSignal) => Promise<A>): Effect.Effect<A, BackendFailed> =>
      Effect.tryPromise({
        try: action,
        catch: (error) => new BackendFailed({ backend: spec.name, reason: messageOf(error) })
      })
    const close = (sandbox: PluginSandbox): Promise<boolean> =>
      (async () => sandbox.close?.())().then(
        () => true,
        () => false
      )
    const variables = Object.entries(Redacted.value(spec.variables)).filter(([name]) =>
      backend.variables?.includes(name)
    )
    const sandbox = yield* call(async (signal) => {
      const opened = await backend.open({
        id: claim.digest,
        profile: claim.owner,
        persistent: spec.lifetime === "persistent",
        resources: { ...spec.resources },
        settings: structuredClone(entry.settings),
        variables: Object.fromEntries(variables),
        isHeldElsewhere: () => Effect.runPromise(claim.isHeldElsewhere)
      })
      if (typeof opened?.spawn !== "function")
        throw new Error("its `open` must give an object with a `spawn` function.")
      if (signal.aborted) await close(opened)
      return opened
    })
    // Its own message is left out: here nothing would redact it.
    yield* Effect.addFinalizer(() =>
      Effect.flatMap(within(close(sandbox), closeSeconds * 1000), (closed) =>
        Option.contains(closed, true)
          ? Effect.void
          : warn(`The ${spec.name} backend failed to close the sandbox ${claim.digest}.`)
      )
    )
    return { spawn: (argv) => call(async (signal) => toProcess(await sandbox.spawn([...argv]), signal)) }
  })

export const backend: Backend<PluginSpec> = { open }
