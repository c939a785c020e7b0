/** Installs one optional SDK in a folder of its own. The folder appears by a rename, so it is whole or absent. */
import { execFile } from "node:child_process"
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { hitsAmong } from "../../domain/packages/advisories.js"
import { codeOf, messageOf } from "../os/systemError.js"
import { installedIn } from "./installedIn.js"
import type { SdkName } from "./sdks.js"
import { entryOf, sdks } from "./sdks.js"

type Environment = Readonly<Record<string, string>>

const limitMinutes = 10
const stagePrefix = ".stage-"
const abandonedMillis = 24 * 3_600_000

/** What npm needs to reach a registry. Its login comes from `~/.npmrc`. */
const passed =
  /^(PATH|HOME|TMPDIR|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|npm_config_(registry|cafile))$/i

/** The user's own cache is not used, since commands may write there without approval. */
const npmArguments = (stage: string): Array<string> => [
  ..."install --ignore-scripts --global=false --no-audit --no-fund --no-update-notifier --loglevel=error".split(" "),
  `--prefix=${stage}`,
  `--cache=${stage}/.cache`
]

/** Fails with words that follow the program's name. Of its output only an error code is kept: a URL may hold a login. */
const run = (program: string, args: Array<string>, cwd: string, env: Environment): Effect.Effect<void, string> =>
  Effect.async((resume) => {
    const options = { cwd, env, timeout: limitMinutes * 60_000, killSignal: "SIGKILL" } as const
    const child = execFile(program, args, options, (error, _, stderr) => {
      if (error === null) return resume(Effect.void)
      if (error.code === "ENOENT") return resume(Effect.fail("is not on the PATH"))
      if (error.killed) return resume(Effect.fail(`took over ${limitMinutes} minutes`))
      const code = /\bcode:? '?([A-Z][A-Z\d_]+)/.exec(stderr)?.[1] ?? `status ${error.code ?? error.signal}`
      resume(Effect.fail(`ended with ${code}`))
    })
    // It must be gone before its folder is removed.
    return Effect.async((gone) => {
      child.once("exit", () => gone(Effect.void))
      if (!child.kill("SIGKILL")) gone(Effect.void)
    })
  })

const onDisk = <A>(action: () => A): Effect.Effect<A, string> => Effect.try({ try: action, catch: messageOf })

const remove = (path: string): Effect.Effect<void> =>
  Effect.ignore(onDisk(() => rmSync(path, { recursive: true, force: true })))

/** Removes what killed processes left. A younger stage may be another's install. */
const sweep = (parent: string): Effect.Effect<void> =>
  onDisk(() =>
    readdirSync(parent)
      .filter((name) => name.startsWith(stagePrefix))
      .map((name) => `${parent}/${name}`)
      .filter((path) => Date.now() - statSync(path).mtimeMs > abandonedMillis)
  ).pipe(Effect.flatMap(Effect.forEach(remove)), Effect.ignore)

const fill = (sdk: SdkName, stage: string, env: Environment): Effect.Effect<void, string> =>
  Effect.gen(function* () {
    const { name, version, exported } = sdks[sdk]
    yield* onDisk(() => {
      writeFileSync(`${stage}/package.json`, JSON.stringify({ private: true, dependencies: { [name]: version } }))
      writeFileSync(`${stage}/index.mjs`, `export * from "${name}"\n`)
    })
    yield* Effect.mapError(run("npm", npmArguments(stage), stage, env), (fault) => `npm ${fault}`)
    yield* remove(`${stage}/.cache`)
    // This comes before any of the new code runs.
    const [hit] = hitsAmong(installedIn([`${stage}/node_modules`]))
    if (hit !== undefined) return yield* Effect.fail(`it brings ${hit.release}, which is compromised`)
    const trial = ["--input-type=module", "-e", `import { ${exported} } from "./index.mjs"; process.exit(0)`]
    yield* Effect.mapError(run(process.execPath, trial, stage, {}), (fault) => `a trial import ${fault}`)
  })

/** Fails with the cause. `environment` is the one that the process started with, never a profile's. */
export const installSdk = (sdk: SdkName, root: string, environment: Environment): Effect.Effect<void, string> => {
  const entry = entryOf(root, sdk)
  const folder = dirname(entry)
  const parent = dirname(folder)
  const env = Object.fromEntries(Object.entries(environment).filter(([name]) => passed.test(name)))
  const publish = (stage: string): void => {
    try {
      renameSync(stage, folder)
    } catch (error) {
      // Of two installs at once the first wins, and the second uses it.
      if (existsSync(entry)) return
      throw codeOf(error) === "ENOTEMPTY" ? new Error(`${folder} is damaged, so delete it`) : error
    }
  }
  return Effect.acquireUseRelease(
    onDisk(() => {
      mkdirSync(parent, { recursive: true, mode: 0o700 })
      return mkdtempSync(`${parent}/${stagePrefix}`)
    }),
    (stage) => Effect.all([sweep(parent), fill(sdk, stage, env), onDisk(() => publish(stage))], { discard: true }),
    remove
  )
}
