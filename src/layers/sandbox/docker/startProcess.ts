import type { Duplex } from "node:stream"
import { Readable } from "node:stream"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { TerminalSize } from "../../../domain/terminal/Job.js"
import type { SandboxProcess } from "../../../services/sandbox/Backends.js"
import { pause, within } from "../../os/within.js"
import { admittedByte } from "../keepAlive.js"
import { fromStreams, startingWith } from "../streams.js"
import type { ContainerPlan } from "./container.js"
import { ensureContainer } from "./container.js"
import { demultiplex } from "./demultiplex.js"
import { EngineRefused, failed, orFail } from "./engine.js"
import { inImage } from "./image.js"

const exec = (
  { engine, name }: ContainerPlan,
  argv: ReadonlyArray<string>,
  terminal?: TerminalSize
): Effect.Effect<SandboxProcess, EngineRefused | BackendFailed> =>
  engine.call(async (docker, wanted) => {
    const attach = { AttachStdin: true, AttachStdout: true, AttachStderr: true, Tty: terminal !== undefined }
    const handle = await docker.getContainer(name).exec({ Cmd: inImage(name, argv), ...attach })
    const socket: Duplex = await handle.start({ hijack: true, stdin: true, Tty: attach.Tty })
    const ended = new Promise((resolve) => socket.once("end", resolve).once("close", resolve))
    const resize = ({ rows, columns }: TerminalSize): Promise<void> =>
      handle.resize({ h: rows, w: columns }).then(
        () => {},
        () => {}
      )
    if (terminal !== undefined) await resize(terminal)
    const process = fromStreams({
      wanted,
      stdin: socket,
      ...(terminal === undefined ? demultiplex(socket) : { stdout: socket, stderr: Readable.from([]) }),
      status: ended
        .then(() => handle.inspect())
        .then(
          ({ ExitCode }) => ExitCode ?? undefined,
          () => undefined
        ),
      abandon: () => socket.destroy()
    })
    return { ...process, resize }
  })

const admissionSeconds = 30

/** The engine accepts a process for a container that is stopping, and then ends it or prints why it did not start. */
const admitted = (process: SandboxProcess): Effect.Effect<SandboxProcess, EngineRefused | BackendFailed> =>
  Effect.gen(function* () {
    const chunks = process.stdout[Symbol.asyncIterator]()
    const first = yield* within(chunks.next(), admissionSeconds * 1000)
    if (Option.isNone(first))
      return yield* failed(`a new process in the container gave no answer in ${admissionSeconds} s. Retry.`)
    const bytes = first.value.done ? new Uint8Array() : first.value.value
    if (bytes[0] === admittedByte) return { ...process, stdout: startingWith(bytes.subarray(1), chunks) }
    return yield* Effect.fail(new EngineRefused(409, Buffer.from(bytes).toString().trim() || "it ended at once"))
  }).pipe(Effect.onError(() => Effect.sync(process.abandon)))

/** True of a container that has just stopped, while the engine still calls it running. It starts no container. */
export const refusesProcesses = (plan: ContainerPlan): Effect.Effect<boolean> =>
  Effect.match(Effect.flatMap(exec(plan, ["true"]), admitted), {
    onSuccess: (process) => {
      process.abandon()
      return false
    },
    onFailure: (error) => error instanceof EngineRefused
  })

/** The engine takes a moment to learn that a container has stopped. */
const retryMillis: ReadonlyArray<number> = [0, 100, 200, 400, 800, 1600]

/** Starts the container first if it has stopped or gone. Until it is admitted `argv` has not run, so trying again is safe. */
export const startProcess = (
  plan: ContainerPlan,
  argv: ReadonlyArray<string>,
  terminal?: TerminalSize
): Effect.Effect<SandboxProcess, BackendFailed> => {
  const attempt = Effect.flatMap(exec(plan, argv, terminal), admitted)
  return retryMillis
    .reduce(
      (earlier, millis) =>
        Effect.catchTag(earlier, "EngineRefused", () =>
          pause(millis).pipe(Effect.andThen(ensureContainer(plan)), Effect.andThen(attempt))
        ),
      attempt
    )
    .pipe(orFail("start a process in the container"))
}
