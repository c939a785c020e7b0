import { readdirSync, readFileSync } from "node:fs"
import { importFaults } from "./importOrder.js"
import { nameFaults } from "./kindNames.js"

const files: Array<string> = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((name) => /\.c?ts$/.test(name))
  .map((name) => `src/${name}`)

const sources: ReadonlyMap<string, string> = new Map(files.map((file) => [file, readFileSync(file, "utf8")]))

const faults: Array<string> = [...importFaults(sources), ...nameFaults(sources)]
for (const fault of faults) console.error(fault)
process.exitCode = faults.length === 0 ? 0 : 1
