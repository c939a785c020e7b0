import type * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import * as ManagedRuntime from "effect/ManagedRuntime"
import type * as Library from "../src/index.js"
import type { CopyRequest } from "../src/programs/files/copyFiles.js"
import type { FileServices } from "../src/programs/files/FileSystem.js"
import type { Environment } from "./setting.js"

/** The built library, as a user has it. */
const Hermes: typeof Library = await import(new URL("../dist/lib/index.js", import.meta.url).href)

export type Run = (command: string) => Promise<string>

export type Copy = (request: CopyRequest) => Promise<unknown>

export const inSession = async <A>(
  environment: Environment,
  use: (run: Run, copy: Copy) => Promise<A>,
  cwd = environment.HOME
): Promise<A> => {
  const runtime = ManagedRuntime.make(Hermes.layer({ environment, cwd }))
  const perform = <B, E>(effect: Effect.Effect<B, E, FileServices>): Promise<B> =>
    effect.pipe(
      Hermes.withSession({ id: "bench" }),
      Hermes.withProfile(),
      Logger.withMinimumLogLevel(LogLevel.Warning),
      runtime.runPromise
    )
  const run: Run = async (command) => {
    const { exitCode, stdout } = await perform(Hermes.runCommand(command))
    if (exitCode !== 0) throw new Error(`${command} failed`)
    return stdout
  }
  try {
    return await use(run, (request) => perform(Hermes.copyFiles(request)))
  } finally {
    await runtime.dispose()
  }
}
