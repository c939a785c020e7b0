/** Installs the real agents from npm, then runs test/agents/ in a network namespace that holds only its own servers. */
import { execFileSync, spawnSync } from "node:child_process"
import { existsSync, mkdirSync, realpathSync } from "node:fs"
import { agentRuns } from "../src/domain/guard/runs.js"
import { repository } from "./buildCli.js"

/** Delete it to test the newest releases. */
const folder = `${realpathSync(`${repository}node_modules`)}/.cache/agents`

if (Number.parseInt(process.versions.node, 10) < 22) {
  console.error("Several of the agents need Node 22. Put that or a later one first on PATH.")
  process.exit(2)
}

const missing: ReadonlyArray<string> = Object.values(agentRuns)
  .flatMap(({ npmPackage }) => npmPackage ?? [])
  .filter((name) => !existsSync(`${folder}/node_modules/${name}`))
mkdirSync(folder, { recursive: true })
if (missing.length > 0)
  execFileSync("npm", ["install", "--no-audit", "--no-fund", "--prefix", folder, ...missing], { stdio: "inherit" })

const isRoot: boolean = process.getuid?.() === 0
const { status } = spawnSync(
  "unshare",
  [
    ...["--net", ...(isRoot ? [] : ["--map-current-user", "--keep-caps"])],
    ...["sh", "-c", 'ip link set lo up && exec setpriv --ambient-caps=-all -- "$@"', "sh"],
    ...[`${repository}node_modules/.bin/vitest`, "run", "--config", "vitest.agents.config.ts", ...process.argv.slice(2)]
  ],
  { cwd: repository, stdio: "inherit", env: { ...process.env, AGENTS_FOLDER: folder } }
)
process.exitCode = status ?? 1
