import { spawn } from "node:child_process"
import { once } from "node:events"
import { createInterface } from "node:readline"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { SingularitySpec } from "../../../domain/sandbox/singularity/SingularitySpec.js"
import type { Notices } from "../../../services/Notices.js"
import { within } from "../../os/within.js"
import { causeIn, failed } from "./failed.js"
import type { Launcher } from "./launcher.js"
import { ownVariables } from "./launcher.js"

/** Runs its arguments, and kills their process group when its input ends, also because this process died. */
const tethered = 'exec 3<&0; { read -r line <&3; kill -s KILL -- -$$; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'

/** A registry may repeat a login in its refusal, and a proxy's address may hold one. */
const withoutLogins = (text: string, variables: Readonly<Record<string, string>>): string =>
  Object.entries(variables)
    .filter(([name, value]) => name.endsWith("_PASSWORD") && value !== "")
    .reduce((rest, [, password]) => rest.replaceAll(password, "***"), text)
    .replace(/\b(Basic|Bearer) [\w+/=.-]{8,}/g, "$1 ***")
    .replace(/\/\/[^/\s@]+:[^/\s@]+@/g, "//***@")

/** Downloads the image and converts it in the directory `work`. Gives the SIF file. */
export const convert = (
  { image, pullEnvironment }: SingularitySpec,
  { program, path }: Launcher,
  work: string,
  notices: Notices["Type"]
): Effect.Effect<string, BackendFailed> =>
  Effect.gen(function* () {
    const file = `${work}/image.sif`
    const variables = Redacted.value(pullEnvironment)
    const env = { ...variables, PATH: path, ...ownVariables({ TMPDIR: work, CACHEDIR: `${work}/cache` }) }
    const { child, status } = yield* Effect.acquireRelease(
      Effect.sync(() => {
        const argv = ["-c", tethered, "sh", program, "build", file, image]
        const child = spawn("/bin/sh", argv, { cwd: work, env, detached: true, stdio: ["pipe", "ignore", "pipe"] })
        return { child, status: once(child, "exit").catch(() => []) }
      }),
      ({ child, status }) =>
        Effect.andThen(
          Effect.sync(() => child.stdin.destroy()),
          within(status, 2000)
        )
    )
    const lines = createInterface({ input: child.stderr })[Symbol.asyncIterator]()
    const next = Effect.promise(() => lines.next().then(({ value }): string | undefined => value))
    let said = ""
    for (let line = yield* next; line !== undefined; line = yield* next) {
      const shown = withoutLogins(line, variables)
      said = `${said}${shown}\n`.slice(-8000)
      yield* notices.progress(`${image}: ${causeIn(shown.replace(/^INFO:/, ""))}`)
    }
    const [code] = yield* Effect.promise(() => status)
    if (code === 0) return file
    return yield* failed(
      `cannot convert the image ${image} (${causeIn(said)}). Check terminal.singularity_image. If the image is private, run \`apptainer registry login\`.`
    )
  }).pipe(Effect.scoped, Effect.ensuring(notices.progress("")))
