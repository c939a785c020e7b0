import { existsSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Runtime from "effect/Runtime"
import { agentRuns } from "../../domain/guard/runs.js"
import { shellContextOf } from "../../domain/policy/judge.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { RunFailed } from "../../domain/run/errors.js"
import { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { RunRequest } from "../../services/run/Runs.js"
import { Runs } from "../../services/run/Runs.js"
import type { OutputStream } from "../../services/Stdio.js"
import { Stdio } from "../../services/Stdio.js"
import type { Sandbox, SandboxProcess } from "../../services/sandbox/Backends.js"
import { Backends } from "../../services/sandbox/Backends.js"
import { openEgress } from "../network/Egress.js"
import { latch } from "../os/latch.js"
import { randomHex } from "../os/random.js"
import { pause, within } from "../os/within.js"
import { describeSilence, greetingSeconds } from "../terminal/SessionShells.js"
import { attach, forwardSignals } from "./attach.js"
import { Bridge } from "./Bridge.js"
import { provideExpectedFiles } from "./expectedFiles.js"
import { openRunFiles } from "./runFiles.js"
import type { Wiring } from "./scripts.js"
import { bridgeArgv, errorsArgv, onOwnTerminal, orders, programArgv } from "./scripts.js"

const killedStatus = 137

/** For a program that was killed: no mouse reports, paste brackets or extended keys, plain text and a cursor. */
const resetScreen = "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[<u\x1b[0m\x1b[?25h"

/** A desktop notification where the terminal has them, and the bell. */
const alert = "\x1b]9;hermes has a question: hermes approvals pending\x07\x07"

/** In the middle of the program's output, an alert could cut an escape sequence in two. */
const quietMillis = 20

/** The policy's variables, with the proxy's where the sandbox has one. */
const environmentIn = Effect.fnUntraced(function* (sandbox: Sandbox, { policy, connections }: RunRequest) {
  if (sandbox.proxied === undefined) return policy.environment
  const session = (yield* openEgress(sandbox, policy.backend)).join()
  yield* Effect.addFinalizer(() => Effect.sync(() => session.close()))
  session.begin(connections, policy.network, true)
  return yield* session.environment(policy)
})

const spawnProgram = (sandbox: Sandbox, wiring: Wiring): Effect.Effect<SandboxProcess, BackendFailed> => {
  const argv = programArgv(wiring)
  if (wiring.terminal === undefined) return sandbox.spawn(argv)
  return sandbox.spawnTerminal?.(argv, wiring.terminal) ?? sandbox.spawn(onOwnTerminal(argv))
}

const startShells = Effect.fnUntraced(function* (sandbox: Sandbox, { policy, answerHook }: RunRequest, wiring: Wiring) {
  const answer = yield* FiberSet.makeRuntimePromise<never>()
  const process = yield* sandbox.spawn(bridgeArgv)
  yield* Effect.addFinalizer(() => Effect.sync(process.closeInput))
  const bridge = new Bridge(process, (agent, input) => answer(answerHook(agent, input)))
  const said = Option.getOrElse(yield* within(bridge.prepared.promise, greetingSeconds * 1000), () => "no answer")
  if (said !== undefined) {
    const reason = `its shell did not start (${describeSilence(said)}). The sandbox needs bash, env, cat, mkdir and mkfifo.`
    return yield* new BackendFailed({ backend: policy.backend, reason })
  }
  const errors = wiring.terminal !== undefined && !wiring.isMerged ? yield* sandbox.spawn(errorsArgv) : undefined
  return { bridge, errors, program: yield* spawnProgram(sandbox, wiring) }
})

export const layer: Layer.Layer<Runs, never, Backends | Stdio> = Layer.effect(
  Runs,
  Effect.gen(function* () {
    const [backends, stdio] = [yield* Backends, yield* Stdio]
    const run = Runtime.runPromise(yield* Effect.runtime<never>())
    let chunks = 0

    /** It reads on after a failure, so that the other stream is not held up. */
    const copy = async (from: AsyncIterable<Uint8Array>, to: OutputStream, onClosed: () => void): Promise<void> => {
      for await (const chunk of from) {
        chunks++
        await run(Effect.catchAll(to.write(chunk), () => Effect.sync(onClosed)))
      }
    }

    const open = Effect.fnUntraced(function* (request: RunRequest) {
      const { policy, argv } = request
      const { backend, support } = policy
      const project = "project" in policy.sandbox ? policy.sandbox.project : undefined
      if (project === undefined)
        return yield* new RunFailed({
          reason: "a volume takes the project's place in the sandbox. Remove that volume."
        })
      const files = yield* openRunFiles(policy, project)
      const spec = support.withMounts(policy.sandbox, files.mounts)
      const sandbox = yield* Effect.mapError(backends.open(spec, { owner: policy.owner, session: 0 }), (error) => {
        const advice = support.adviceOn?.(spec, error.reason)
        return advice === undefined ? error : new BackendFailed({ backend, reason: `${error.reason} ${advice}` })
      })
      yield* provideExpectedFiles((policy.agent && agentRuns[policy.agent].expectedFiles) ?? {}, project)
      const start = (environment: TerminalPolicy["environment"]): string =>
        orders.start({
          argv,
          cwd: shellContextOf(policy, { on: "sandbox" }).cwd,
          environment: [
            ...files.variables,
            ...[...environment].map(([name, value]) => [name, Redacted.value(value)] as const)
          ],
          notFound: `hermes: the sandbox has no program '${argv[0]}'. ${support.whenMissing}`
        })
      return { sandbox, start }
    })

    const execute = Effect.fnUntraced(function* (request: RunRequest) {
      const { screen, stdout, stderr } = stdio
      const output = request.sparesStdout ? stderr : stdout
      const hasTerminal = !request.sparesStdout && screen.isOnStdin() && stdout.isTerminal()
      const isMerged = request.sparesStdout || (yield* stdio.isMerged)
      const copies: Array<Promise<void>> = []
      const status = yield* Effect.gen(function* () {
        const { sandbox, start } = yield* open(request)
        const wiring = { terminal: hasTerminal ? screen.size() : undefined, isMerged }
        // The program's shell waits for its variables, so it can start while the proxy does.
        const [{ bridge, program, errors }, environment] = yield* Effect.all(
          [startShells(sandbox, request, wiring), environmentIn(sandbox, request)],
          { concurrency: 2 }
        )
        const closing = (stream: "out" | "err") => () => bridge.sendOnceStarted(orders.closeOutput(stream))
        const killed = latch<number>()
        const whileRunning = Effect.gen(function* () {
          yield* forwardSignals(bridge, () => killed.open(killedStatus))
          bridge.send(start(environment))
          copies.push(copy(program.stdout, output, closing("out")), copy(program.stderr, stderr, closing("err")))
          if (errors !== undefined) copies.push(copy(errors.stdout, stderr, closing("err")))
          yield* attach(stdio, bridge, program, hasTerminal)
          const ended = yield* Effect.promise(() => Promise.race([program.status, killed.promise]))
          // Its last output must reach the terminal while that is still raw.
          yield* within(Promise.all(copies), hasTerminal ? 500 : 0)
          return ended ?? killedStatus
        }).pipe(Effect.scoped)
        return yield* sandbox.project?.around(whileRunning) ?? whileRunning
      }).pipe(Effect.scoped)
      yield* Effect.promise(() => Promise.all(copies))
      if (hasTerminal && status > 128) yield* Effect.ignore(stdout.write(resetScreen))
      return status
    })

    const ring = Effect.gen(function* () {
      if (!stdio.stderr.isTerminal()) return
      for (let seen = -1; seen !== chunks; ) {
        seen = chunks
        yield* pause(quietMillis)
      }
      yield* Effect.ignore(stdio.stderr.write(alert))
    })

    return { exists: existsSync, newId: Effect.sync(() => randomHex(8)), execute, ring }
  })
)
