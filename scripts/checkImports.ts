import { readdirSync, readFileSync } from "node:fs"
import { importFaults } from "./importOrder.js"

const files: Array<string> = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((name) => /\.c?ts$/.test(name))
  .map((name) => `src/${name}`)

const faults: Array<string> = importFaults(new Map(files.map((file) => [file, readFileSync(file, "utf8")])))
for (const fault of faults) console.error(fault)
process.exitCode = faults.length === 0 ? 0 : 1
