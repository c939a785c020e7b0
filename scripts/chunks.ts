/** The files of the bundled command line, and which imports lead from one to another. */
import { resolve } from "node:path"
import type { Plugin } from "esbuild"

/**
 * The chunks that load on use, each with the package or the source file that it starts at. `models` has its own copy of
 * `effect`: copies of one version share their state through globals, and one shared copy would slow every start.
 */
export const lateChunks: Readonly<Record<string, string>> = {
  dockerode: "dockerode",
  ssh2: "ssh2",
  "node-sqlite3-wasm": "node-sqlite3-wasm",
  "jsonc-parser": "jsonc-parser",
  croner: "croner",
  undici: "undici",
  "smol-toml": "smol-toml",
  mcp: "src/layers/mcp/servers.ts",
  "mcp-client": "src/layers/mcp/openLink.ts",
  web: "src/layers/web/openWebClient.ts",
  checkpoints: "src/layers/checkpoints/operations.ts",
  markdown: "src/layers/gateway/bot/parseMarkdown.ts",
  page: "src/layers/web/readPage.ts",
  completions: "src/cli/completions.ts",
  prompt: "src/layers/stdio/prompt.ts",
  models: "src/layers/agent/openModel.ts",
  telemetry: "src/layers/telemetry/openExport.ts",
  "audit-copy": "src/layers/audit/sendCopies.ts",
  authority: "src/layers/network/credentials/Authority.ts"
}

/** The executable supplies this one. */
const fromExecutable: Readonly<Record<string, string>> = { importModule: "src/layers/os/importModule.ts" }

/** Of the code that loads on use and is no chunk, the guard's hook holds only this. It pays for all that it holds. */
export const lateCodeOfHook: ReadonlyArray<string> = [
  "src/layers/files/surveyHost.ts",
  "src/layers/audit/startSender.ts",
  "src/layers/audit/tidyArchives.ts"
]

/** With `lateCode`, no other `import()` is followed: loading one fails, which blocks the call. */
export const splitIntoChunks = (repository: string, lateCode?: ReadonlyArray<string>): Plugin => ({
  name: "chunks",
  setup: ({ onResolve }) => {
    const names = new Map(Object.entries({ ...lateChunks, ...fromExecutable }).map(([name, entry]) => [entry, name]))
    onResolve({ filter: /./ }, ({ kind, path, resolveDir }) => {
      if (kind === "entry-point") return undefined
      const isRelative = path.startsWith(".")
      const entry = isRelative ? resolve(resolveDir, path).slice(repository.length).replace(/\.js$/, ".ts") : path
      const name = names.get(entry)
      if (name !== undefined) return { path: `./${name}.js`, external: true }
      const isLeftOut = kind === "dynamic-import" && isRelative && lateCode?.includes(entry) === false
      return isLeftOut ? { path, external: true } : undefined
    })
  }
})
