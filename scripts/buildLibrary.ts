/**
 * The library is bundled too, but leaves `effect` and the package's other dependencies to the program. It takes in the
 * packages of which it needs a small part: installed, `dockerode` and `@effect/ai` would bring 40 MB that never runs.
 */
import { execFile } from "node:child_process"
import { readdirSync, readFileSync, rmSync } from "node:fs"
import { createRequire, isBuiltin } from "node:module"
import { dirname, resolve } from "node:path"
import { promisify } from "node:util"
import type { Plugin } from "esbuild"
import { build } from "esbuild"
import manifest from "../package.json" with { type: "json" }
import { repository, withoutUnused } from "./buildCli.js"
import { writeLicences } from "./licences.js"

const exported: ReadonlyArray<string> = ["index", "conformance", "testing"]

/** An ES module has no `require`, so a CommonJS package gets Node's modules through an import. */
const importBuiltins: Plugin = {
  name: "import-builtins",
  setup: ({ onResolve, onLoad }) => {
    onResolve({ filter: /^[\w:/]+$/ }, ({ kind, path }) =>
      kind === "require-call" && isBuiltin(path)
        ? { path: path.replace(/^node:/, ""), namespace: "builtin" }
        : undefined
    )
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `import builtin from "node:${path}"; module.exports = builtin`
    }))
  }
}

const bundle = async (directory: string): Promise<void> => {
  const { metafile } = await build({
    absWorkingDir: repository,
    entryPoints: {
      ...Object.fromEntries(exported.map((name) => [name, `src/${name}.ts`])),
      // Processes of their own start at these, and look for them beside the chunks.
      cleanUp: "src/layers/sandbox/project/cleanUp.ts",
      sendCopies: "src/layers/audit/sendCopies.ts"
    },
    outdir: directory,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    external: ["effect", ...Object.keys(manifest.dependencies)],
    plugins: [importBuiltins, withoutUnused],
    metafile: true,
    logLevel: "warning"
  })
  writeLicences(directory, [metafile])
}

/** The declarations that the exports lead to. */
const publicDeclarations = (directory: string): ReadonlySet<string> => {
  const reached = new Set(exported.map((name) => `${directory}/${name}.d.ts`))
  for (const file of reached)
    for (const [, path] of readFileSync(file, "utf8").matchAll(/"(\.\.?\/[^"]+)\.js"/g))
      reached.add(resolve(dirname(file), `${path}.d.ts`))
  return reached
}

const declare = async (directory: string): Promise<void> => {
  const tsc: string = createRequire(import.meta.url).resolve("typescript/bin/tsc")
  // `npm run typecheck` checks the types. Doing so here would make each install wait for it.
  const options = ["-p", "tsconfig.build.json", "--noCheck", "--outDir", directory]
  await promisify(execFile)(process.execPath, [tsc, ...options], { cwd: repository })
  const reached = publicDeclarations(directory)
  for (const name of readdirSync(directory, { recursive: true, encoding: "utf8" }))
    if (name.endsWith(".d.ts") && !reached.has(`${directory}/${name}`)) rmSync(`${directory}/${name}`)
}

/** Writes the library into `directory` (absolute). */
export const buildLibrary = async (directory: string): Promise<void> => {
  await Promise.all([bundle(directory), declare(directory)])
}
