/** A repository's newest files, read from a bare clone. With no checkout, no hook, filter or link of it has any effect. */
import { spawn } from "node:child_process"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { PackageFailed } from "../../domain/skills/errors.js"
import { packageFailed } from "../../domain/skills/errors.js"
import type { Entry } from "../../domain/skills/Package.js"
import type { Source } from "../../services/skills/Packages.js"
import { causeOf } from "../os/systemError.js"
import { killGroup } from "../process/killGroup.js"

type Environment = Readonly<Record<string, string>>

const mostOutput: number = 64 * 1024 * 1024

/** What git needs to find the user's own logins and to reach a server. */
const passed =
  /^(PATH|HOME|USER|XDG_CONFIG_HOME|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|SSL_CERT_(FILE|DIR)|GIT_SSL_CAINFO|(HTTPS?|ALL|NO)_PROXY)$/i

const gitEnvironment = (environment: Environment): Environment => ({
  ...Object.fromEntries(Object.entries(environment).filter(([name]) => passed.test(name))),
  GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never"
})

/** It has a session of its own, so neither it nor ssh has a terminal to ask on. */
const git = (
  cwd: string,
  env: Environment,
  args: ReadonlyArray<string>,
  input = ""
): Effect.Effect<Buffer, PackageFailed> =>
  Effect.async<Buffer, PackageFailed>((resume) => {
    const child = spawn("git", ["-c", "core.hooksPath=/dev/null", ...args], { cwd, env, detached: true })
    const chunks: Array<Buffer> = []
    let [size, said] = [0, ""]
    const stop = (): void => killGroup(child)
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length
      if (size <= mostOutput) return void chunks.push(chunk)
      said = "the repository is too large."
      stop()
    })
    child.stderr.on("data", (chunk: Buffer) => {
      said = (said + chunk.toString()).slice(-600)
    })
    child.stdin.on("error", () => {}).end(input)
    child.on("error", (error) =>
      resume(packageFailed("unreachable", `git cannot be started (${causeOf(error)}). Install it.`))
    )
    child.on("close", (status) =>
      resume(
        status === 0 && size <= mostOutput
          ? Effect.succeed(Buffer.concat(chunks))
          : packageFailed("unreachable", `git failed: ${said.trim()}`)
      )
    )
    return Effect.sync(stop)
  }).pipe(
    Effect.timeoutFail({
      duration: "5 minutes",
      onTimeout: () => packageFailed("unreachable", "git took over 5 minutes.")
    })
  )

export const gitSource = (url: string, environment: Environment): Effect.Effect<Source, PackageFailed, Scope.Scope> =>
  Effect.gen(function* () {
    const clone = yield* Effect.acquireRelease(
      Effect.try({
        try: () => fs.mkdtempSync(`${tmpdir()}/hermes-clone-`),
        catch: (error) => packageFailed("unreachable", `No temporary directory can be made (${causeOf(error)}).`)
      }),
      (directory) =>
        Effect.ignore(Effect.try(() => fs.rmSync(directory, { recursive: true, force: true, maxRetries: 3 })))
    )
    const env = gitEnvironment(environment)
    yield* git(clone, env, ["clone", "--quiet", "--bare", "--depth=1", "--template=", "--", url, "."])
    const listing = yield* git(clone, env, ["--git-dir=.", "ls-tree", "-rlz", "HEAD"])
    const objects = new Map<Entry, string>()
    for (const [, mode = "", id = "", size, path = ""] of listing
      .toString()
      .matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)) {
      const kind = mode.startsWith("100") ? "file" : "other"
      objects.set({ path, kind, size: Number(size) || 0, isExecutable: mode === "100755" }, id)
    }
    const read: Source["read"] = (entries) =>
      Effect.map(
        git(
          clone,
          env,
          ["--git-dir=.", "cat-file", "--batch"],
          entries.map((entry) => `${objects.get(entry)}\n`).join("")
        ),
        (output) => {
          // Each object is a header line, its bytes and a newline.
          let at = 0
          return entries.map(({ path, size, isExecutable }) => {
            const start = output.indexOf("\n", at) + 1
            at = start + size + 1
            return { path, isExecutable, bytes: output.subarray(start, start + size) }
          })
        }
      )
    return { origin: url, entries: [...objects.keys()], read }
  })
