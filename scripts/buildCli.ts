import { execFileSync, spawnSync } from "node:child_process"
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync
} from "node:fs"
import { tmpdir } from "node:os"
import { fileURLToPath } from "node:url"
import type { BuildOptions, Plugin } from "esbuild"
import { build } from "esbuild"
import { lateChunks, lateCodeOfHook, splitIntoChunks } from "./chunks.js"
import { writeLicences } from "./licences.js"

export const repository: string = fileURLToPath(new URL("..", import.meta.url))

/** dockerode loads gRPC (for image builds) and ssh2 (for ssh:// engines) up front. We use neither. */
export const withoutUnused: Plugin = {
  name: "without-unused",
  setup: ({ onLoad }) =>
    onLoad({ filter: /dockerode\/lib\/(session|buildkit)\.js$|docker-modem\/lib\/ssh\.js$/ }, () => ({ contents: "" }))
}

const common: BuildOptions = {
  absWorkingDir: repository,
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20",
  logLevel: "warning"
}

const bundle = async (directory: string): Promise<void> => {
  const chunks = {
    ...common,
    outdir: directory,
    minify: true,
    // Its Node build reads process.env for every token, and prints the file when LOG_TOKENS is set.
    alias: { yaml: "./node_modules/yaml/browser/index.js" },
    mainFields: ["module", "main"],
    // Optional native add-ons of ssh2, which works without them.
    external: ["cpu-features", "*.node"],
    // The library has one, and by that the code knows which of the two it is in.
    define: { "import.meta.url": "undefined" },
    supported: { "dynamic-import": false },
    banner: { js: "(function (exports, require, module, __filename, __dirname) {" },
    footer: { js: "})" },
    metafile: true
  } satisfies BuildOptions
  const main = await build({
    ...chunks,
    entryPoints: {
      main: "src/cli/main.ts",
      "clean-up": "src/layers/sandbox/project/cleanUp.ts",
      ...lateChunks
    },
    plugins: [splitIntoChunks(repository), withoutUnused]
  })
  const guard = await build({
    ...chunks,
    entryPoints: { guard: "src/cli/guard/hookMain.ts" },
    plugins: [splitIntoChunks(repository, lateCodeOfHook)],
    // Effect looks at both as it loads, which makes Node load its streams and its timing code. It does without either.
    define: { ...chunks.define, "process.stdout": "undefined", performance: "undefined" }
  })
  await build({
    ...common,
    entryPoints: ["src/layers/bin.cts"],
    outfile: `${directory}/hermes.cjs`,
    banner: { js: "#!/usr/bin/env node" }
  })
  writeLicences(directory, [main.metafile, guard.metafile])
  chmodSync(`${directory}/hermes.cjs`, 0o755)
  // SQLite's chunk looks for this beside itself.
  const wasm = "node-sqlite3-wasm.wasm"
  copyFileSync(`${repository}node_modules/node-sqlite3-wasm/dist/${wasm}`, `${directory}/${wasm}`)
}

/** The executable reads chunks as Latin-1, which is quickest, and esbuild leaves regular expressions as they are. */
const escapeToAscii = (directory: string): void => {
  for (const file of readdirSync(directory).filter((name) => name.endsWith(".js"))) {
    const escaped = readFileSync(`${directory}/${file}`, "utf8").replace(
      /[\u0080-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`
    )
    writeFileSync(`${directory}/${file}`, escaped)
  }
}

interface WarmUp {
  readonly argv: ReadonlyArray<string>
  readonly chunks: ReadonlyArray<string>
  readonly input: string
  /** A second run finds what the first one kept, as most real runs do. */
  readonly runs?: number
  /** Part of the name of caches that only this command uses. It may fail, as on a machine with no sandbox. */
  readonly variant?: string
}

/** One call that reaches the analysis, the path policy and a question. It is judged, and not run. */
const hookSample = `git status --short && npm test -- "$NAME" 2>&1 | tail -n 20 > out.txt; cd src; rm -rf "$(pwd)/build"
apply_patch <<'EOF'
*** Update File: a.ts
EOF`

/** The forms that a real home's file has, with keys that we do not declare. */
const sampleConfig = `${"# A comment\n".repeat(100)}
model:
  default: vendor/name-1.0
  base_url: ''
toolsets:
- hermes-cli

terminal:
  backend: local # comment
  env_passthrough: ["A"]
  cwd: "/"
  timeout: 180
  docker_env: {}
  container_persistent: true
display:
  compact: false
  personality: null
  text: |
    Two
    lines
approvals:
  mode: manual
  deny:
    - "halt *"
    - git push --force*
command_allowlist: []
`

const warmUps: ReadonlyArray<WarmUp> = [
  // On their own, or their copies of `effect` would do a part of the main chunk's start for it.
  { argv: [], chunks: Object.keys(lateChunks), input: "" },
  { argv: ["exec", "--", "echo warm | cat > $HOME/out; cat $HOME/out"], chunks: ["main"], input: "", runs: 2 },
  {
    argv: ["run", "--backend", "bubblewrap", "--", "./claude"],
    chunks: ["main"],
    input: "",
    variant: ".run"
  },
  {
    argv: ["guard", "claude"],
    chunks: ["guard"],
    input: JSON.stringify({ session_id: "a", tool_name: "Bash", tool_input: { command: hookSample } }),
    runs: 2
  }
]

/** A repository with a program that has an agent's name and changes one file. */
const makeProject = (home: string): string => {
  const project = `${home}/project`
  mkdirSync(project)
  writeFileSync(`${project}/claude`, "#!/bin/sh\necho warm >out\n", { mode: 0o755 })
  spawnSync("sh", ["-c", "git init -q && git add ."], { cwd: project, env: { PATH: process.env.PATH } })
  return project
}

/** V8 caches only the functions that have run, so the cache is taken at the end of a real command. */
const writeCodeCache = (directory: string, { argv, chunks, input, runs = 1, variant = "" }: WarmUp): void => {
  const home = mkdtempSync(`${tmpdir()}/hermes-build-`)
  const warmUp = `
    const { load, scripts } = require(${JSON.stringify(`${directory}/hermes.cjs`)})
    process.on("exit", () => {
      for (const [file, script] of scripts) require("node:fs").writeFileSync(file + "${variant}.cache", script.createCachedData())
    })
    process.argv = ${JSON.stringify(["node", `${directory}/hermes.cjs`, ...argv])}
    // The files count as old ones.
    const { now } = Date
    Date.now = () => now() + 3000
    for (const chunk of ${JSON.stringify(chunks)}) load("./" + chunk + ".js").answer?.()`
  try {
    const profile = `${home}/.hermes`
    mkdirSync(profile)
    writeFileSync(`${profile}/config.yaml`, sampleConfig)
    writeFileSync(`${profile}/.env`, "A=1\nOPENAI_API_KEY=sk-not-a-real-key\nANTHROPIC_API_KEY=sk-not-real-2\n")
    const env = { PATH: process.env.PATH, HOME: home, HERMES_HOME: profile, HERMES_MANAGED_DIR: `${home}/managed` }
    const cwd = variant === "" ? home : makeProject(home)
    for (let run = 0; run < runs; run++)
      execFileSync(process.execPath, ["-e", warmUp], { env, cwd, input, stdio: "pipe", timeout: 60_000 })
  } catch (error) {
    // The command line works without a cache, and starts more slowly.
    if (variant === "") console.warn(`The warm-up run failed: ${String(error)}`)
  } finally {
    rmSync(home, { recursive: true, force: true })
  }
}

/** Writes the command line into `directory` (absolute). It needs nothing outside that directory but Node. */
export const buildCli = async (directory: string): Promise<void> => {
  await bundle(directory)
  escapeToAscii(directory)
  for (const warmUp of warmUps) writeCodeCache(directory, warmUp)
}
