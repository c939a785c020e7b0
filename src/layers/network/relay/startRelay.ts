/** Gets the relay to a sandbox's loopback. Nothing is downloaded, and the image needs only bash and chmod. */
import { spawn } from "node:child_process"
import { readFileSync, renameSync, writeFileSync } from "node:fs"
import { machine } from "node:os"
import type { Readable, Writable } from "node:stream"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Namespaces, Sandbox } from "../../../services/sandbox/Backends.js"
import { attempt } from "../../os/attempt.js"
import { randomHex } from "../../os/random.js"
import { atMost, within } from "../../os/within.js"
import { fromStreams } from "../../sandbox/streams.js"
import { compiled, sourceHash } from "./compiled.js"
import { Relay } from "./Relay.js"

export interface StartedRelay {
  readonly relay: Relay
  /** Where its program is on the host, if it runs there. */
  readonly program: string | undefined
}

const startSeconds = 30

const isReady = (relay: Relay): Effect.Effect<boolean> =>
  within(relay.ready, startSeconds * 1000).pipe(
    Effect.map(Option.contains(true)),
    Effect.tap((ready) => ready || relay.close()),
    Effect.onInterrupt(() => Effect.sync(() => relay.close()))
  )

const install = (folder: string, bytes: Buffer): string => {
  const program = `${folder}/relay-${sourceHash.slice(0, 8)}-${machine()}`
  if (attempt(() => readFileSync(program))?.equals(bytes)) return program
  const draft = `${program}.${randomHex(8)}`
  writeFileSync(draft, bytes, { mode: 0o700, flag: "wx" })
  renameSync(draft, program)
  return program
}

const launch = (program: string, { entry }: Namespaces): Relay => {
  const child = spawn(program, ["enter", entry], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "ipc"]
  })
  const handles: Array<object> = []
  const takers: Array<(handle: object | undefined) => void> = []
  child.on("error", () => {})
  child.on("message", (_, handle) => (takers.shift() ?? ((early) => handles.push(early as object)))(handle))
  child.on("disconnect", () => {
    for (const take of takers.splice(0)) take(undefined)
  })
  const [stdin, stdout, stderr] = child.stdio as unknown as [Writable, Readable, Readable]
  const process = fromStreams({
    stdin,
    stdout,
    stderr,
    status: Promise.resolve(undefined),
    wanted: new AbortController().signal,
    abandon: () => {
      for (const stream of [stdin, stdout, stderr]) stream.destroy()
    }
  })
  return new Relay(process, () =>
    handles.length > 0 || !child.connected ? Promise.resolve(handles.shift()) : new Promise((take) => takers.push(take))
  )
}

/** Here no command can see it, and it may open low ports. Absent where it cannot run, or cannot join the sandbox. */
const onHost = (namespaces: Namespaces): Effect.Effect<StartedRelay | undefined> =>
  Effect.gen(function* () {
    const encoded = compiled[machine()]
    const program = encoded && attempt(() => install(namespaces.folder, Buffer.from(encoded, "base64")))
    const relay = program ? attempt(() => launch(program, namespaces)) : undefined
    return relay !== undefined && (yield* isReady(relay)) ? { relay, program } : undefined
  })

/** A format of `printf` that prints these bytes. */
const asFormat = (encoded: string): string =>
  Buffer.from(encoded, "base64")
    .toString("latin1")
    .replace(/[^A-Za-z]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)

/** Takes a file's name, and then each processor with its program. The relay deletes its own file. */
const bootstrap: string = `name=$1; shift
while [ $# -gt 0 ] && [ "$1" != "$HOSTTYPE" ]; do shift 2; done
[ $# -gt 0 ] || { echo "there is no relay for $HOSTTYPE processors" >&2; exit 1; }
for folder in /tmp /dev/shm /var/tmp /run "$HOME" /workspace; do
  { printf "$2" >"$folder/$name" && chmod 700 "$folder/$name"; } 2>/dev/null
  [ -x "$folder/$name" ] && exec "$folder/$name"
  rm -f "$folder/$name" 2>/dev/null
done
echo "it needs chmod, and a /tmp from which programs can run" >&2; exit 1`

const firstWords = async (chunks: AsyncIterable<Uint8Array>): Promise<string> => {
  let said = ""
  for await (const chunk of chunks) said = (said + Buffer.from(chunk).toString()).slice(0, 300)
  return said.replace(/[\p{Cc}\s]+/gu, " ").trim()
}

const inSandbox = (sandbox: Sandbox, backend: string): Effect.Effect<StartedRelay, BackendFailed> =>
  Effect.gen(function* () {
    const programs = Object.entries(compiled).flatMap(([processor, encoded]) => [processor, asFormat(encoded)])
    const name = `.hermes-relay-${randomHex(8)}`
    const process = yield* sandbox.spawn(["bash", "--noprofile", "--norc", "-c", bootstrap, "bash", name, ...programs])
    const said = firstWords(process.stderr)
    // Its streams stay open a little longer, so that a reason that it gives on its way out can arrive.
    const relay = new Relay({ ...process, abandon: () => void atMost(said, 1000).then(process.abandon) })
    if (yield* isReady(relay)) return { relay, program: undefined }
    const cause = (yield* Effect.promise(() => said)) || "no answer"
    return yield* new BackendFailed({
      backend,
      reason: `its network relay did not start (${cause}). Fix that, or set network.mode to off or open.`
    })
  })

export const startRelay = (
  sandbox: Sandbox,
  backend: string,
  namespaces: Namespaces | undefined
): Effect.Effect<StartedRelay, BackendFailed> =>
  Effect.flatMap(namespaces === undefined ? Effect.succeed(undefined) : onHost(namespaces), (started) =>
    started === undefined ? inSandbox(sandbox, backend) : Effect.succeed(started)
  )
