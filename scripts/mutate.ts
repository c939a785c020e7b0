/** `npm run mutate [GROUP…]`: mutation testing, on a copy of the sources. See docs/internals/testing.md. */
import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { homedir, setPriority, tmpdir } from "node:os"
import { buildSync } from "esbuild"
import { repository } from "./buildCli.js"
import type { Group } from "./mutation/groups.js"
import { groups } from "./mutation/groups.js"

interface Mutant {
  readonly status: string
  readonly replacement: string
  readonly location: Readonly<Record<"start" | "end", { readonly line: number; readonly column: number }>>
}

interface Report {
  readonly files: Readonly<Record<string, { readonly source: string; readonly mutants: ReadonlyArray<Mutant> }>>
}

const version = "9.0.1"
const leastPercent = 90
const cache = `${process.env.XDG_CACHE_HOME || `${homedir()}/.cache`}/hermes-mutate/${version}`
const stryker = `${cache}/node_modules/.bin/stryker`

const words = (text: string): Array<string> => text.trim().split(/\s+/)
const isKilled = ({ status }: Mutant): boolean => status === "Killed" || status === "Timeout"

/** A whole file, or the lines of one declaration in it. */
const patternFor = (source: string): string => {
  const [file, name] = source.split("#")
  const path = `src/domain/${file}.ts`
  const lines = fs.readFileSync(`${repository}${path}`, "utf8").split("\n")
  if (name === undefined) return path
  const start = lines.findIndex((line) => new RegExp(`^(export )?const ${name}\\b`).test(line))
  if (start < 0) throw new Error(`${path} does not declare ${name}. Correct scripts/mutation/groups.ts.`)
  return `${path}:${start + 1}-${lines.indexOf("", start)}`
}

const mutate = ({ sources, tests }: Group): Report => {
  const copy = fs.mkdtempSync(`${tmpdir()}/hermes-mutate-`)
  try {
    for (const path of words("src/domain test/domain test/laws test/support package.json"))
      fs.cpSync(`${repository}${path}`, `${copy}/${path}`, { recursive: true })
    fs.symlinkSync(`${repository}node_modules`, `${copy}/node_modules`)
    buildSync({ entryPoints: [`${repository}scripts/mutation/runner.ts`], outfile: `${copy}/runner.js` })
    const options = {
      mutate: words(sources).map(patternFor),
      testRunnerFiles: words(tests).map((file) => `test/${file}.test.ts`),
      testRunner: "bundle",
      plugins: [`${copy}/runner.js`],
      coverageAnalysis: "perTest",
      inPlace: true,
      disableTypeChecks: false,
      concurrency: 1,
      // A timeout counts as a kill, so a busy machine must not cause one.
      timeoutMS: 15_000,
      reporters: ["progress", "json"],
      jsonReporter: { fileName: "report.json" },
      logLevel: "warn",
      warnings: false
    }
    fs.writeFileSync(`${copy}/stryker.config.json`, JSON.stringify(options))
    execFileSync(stryker, ["run"], { cwd: copy, stdio: ["ignore", 2, 2] })
    return JSON.parse(fs.readFileSync(`${copy}/report.json`, "utf8"))
  } finally {
    fs.rmSync(copy, { recursive: true, force: true })
  }
}

const describeSurvivor = (path: string, source: string, { location: { start, end }, replacement }: Mutant): string => {
  const line = source.split("\n")[start.line - 1] ?? ""
  const original = line.slice(start.column - 1, end.line === start.line ? end.column - 1 : undefined)
  return `${path}:${start.line}:${start.column}  ${original}  →  ${replacement.replace(/\s+/g, " ")}`
}

const named: Array<string> = process.argv.slice(2)
if (named.some((name) => !Object.hasOwn(groups, name))) {
  console.error(`Usage: npm run mutate [${Object.keys(groups).join("|")}]…`)
  process.exit(2)
}

setPriority(10)
if (!fs.existsSync(stryker)) {
  const flags = words("--ignore-scripts --no-audit --no-fund --save-exact")
  fs.mkdirSync(cache, { recursive: true })
  execFileSync("npm", ["install", "--prefix", cache, ...flags, `@stryker-mutator/core@${version}`], {
    stdio: ["ignore", 2, 2]
  })
}

const table: Record<string, { killed: number; mutants: number; percent: number }> = {}
for (const [name, group] of Object.entries(groups)) {
  if (named.length > 0 && !named.includes(name)) continue
  const files = Object.entries(mutate(group).files)
  const survivors = files.flatMap(([path, { source, mutants }]) =>
    mutants
      .filter((mutant) => !isKilled(mutant))
      .sort((left, right) => left.location.start.line - right.location.start.line)
      .map((mutant) => describeSurvivor(path, source, mutant))
  )
  for (const survivor of survivors) console.log(survivor)
  const mutants = files.flatMap(([, file]) => file.mutants).length
  const killed = mutants - survivors.length
  table[name] = { killed, mutants, percent: Math.floor((1000 * killed) / mutants) / 10 }
}
console.table(table)
if (!Object.values(table).every(({ percent }) => percent >= leastPercent)) {
  console.error(`Each group must have ${leastPercent}% of its mutants killed. Add tests for the survivors above.`)
  process.exitCode = 1
}
