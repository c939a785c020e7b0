/** Builds the command line (with a code cache) and the library (with types) into dist/. */
import { rmSync } from "node:fs"
import { buildCli, repository } from "./buildCli.js"
import { buildLibrary } from "./buildLibrary.js"

rmSync(`${repository}dist`, { recursive: true, force: true })
await Promise.all([buildLibrary(`${repository}dist/lib`), buildCli(`${repository}dist/bin`)])
