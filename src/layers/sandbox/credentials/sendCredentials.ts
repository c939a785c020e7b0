/** Sends the granted files to a sandbox that cannot mount them. It needs of a backend only that it starts a process. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { notPassed } from "../../../domain/sandbox/credentialPaths.js"
import { OutputWindow } from "../../../domain/terminal/OutputWindow.js"
import type { Sandbox, SandboxProcess } from "../../../services/sandbox/Backends.js"
import { randomHex } from "../../os/random.js"
import { within } from "../../os/within.js"
import type { Credential } from "./readCredentials.js"
import { syncArgv, syncScript } from "./syncScript.js"

const patienceSeconds = 120

const withdrawn = (path: string, reason: string): string =>
  `The credential file ${JSON.stringify(path)} is withdrawn, but stays in the sandbox's ~/.hermes: ${reason}.`

const wording: ReadonlyMap<string, (path: string) => string> = new Map([
  [
    "foreign",
    (path) => notPassed(path, "its ~/.hermes has a different file by that name. Remove that one to get ours")
  ],
  ["unwritten", (path) => notPassed(path, "it cannot be written in ~/.hermes there")],
  ["left", (path) => withdrawn(path, "the file there is not the one that was sent")],
  ["stuck", (path) => withdrawn(path, "it cannot be removed")]
])

const collect = async (stream: AsyncIterable<Uint8Array>): Promise<string> => {
  const output = new OutputWindow(1024 * 1024)
  for await (const chunk of stream) output.add(chunk)
  return output.text()
}

/** stderr is dropped: bash would quote the script in it. */
const converse = async (process: SandboxProcess, script: string): Promise<string> => {
  const sent = process.write(Buffer.from(script)).then(process.closeInput)
  const [said] = await Promise.all([collect(process.stdout), collect(process.stderr), sent])
  return said
}

/** The result is a warning for each file that is not as it should be. */
export const sendCredentials = (
  { sandbox, backend }: { readonly sandbox: Sandbox; readonly backend: string },
  owner: string,
  files: ReadonlyArray<Credential>
): Effect.Effect<ReadonlyArray<string>, BackendFailed> =>
  Effect.gen(function* () {
    const mark = randomHex(16)
    const process = yield* sandbox.spawn(syncArgv)
    const said = yield* Effect.ensuring(
      within(converse(process, syncScript(owner, mark, files)), patienceSeconds * 1000),
      Effect.sync(process.abandon)
    )
    // A login shell may print anything around them.
    const reports = [...Option.getOrElse(said, () => "").matchAll(new RegExp(`^${mark} (\\w+) (.*)$`, "gm"))]
    const last = reports.at(-1)?.[1]
    if (last === "done") return reports.flatMap(([, kind = "", path = ""]) => wording.get(kind)?.(path) ?? [])
    const reason =
      last === "unfit"
        ? "terminal.credential_files needs sha256sum or shasum in the sandbox. Install one of them."
        : "the credential files did not arrive, so the command was not run. Check the connection, and retry."
    return yield* new BackendFailed({ backend, reason })
  })
