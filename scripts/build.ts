/** Builds the command line (bundled, with a code cache) and the library (unbundled, with types) into dist/. */
import { execFileSync } from "node:child_process"
import { rmSync } from "node:fs"
import { createRequire } from "node:module"
import { buildCli, repository } from "./buildCli.js"

rmSync(`${repository}dist`, { recursive: true, force: true })
await buildCli(`${repository}dist/bin`)
const tsc: string = createRequire(import.meta.url).resolve("typescript/bin/tsc")
// `npm run typecheck` checks the types. Doing so here would make each install wait for it.
execFileSync(process.execPath, [tsc, "-p", "tsconfig.build.json", "--noCheck"], { cwd: repository, stdio: "inherit" })
