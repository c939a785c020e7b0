/** `hermes run` from the command line: its start-up beside `srt`'s, and its checkpoint in a large project. */
import { execFileSync } from "node:child_process"
import { mkdirSync, writeFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { repository } from "../scripts/buildCli.js"
import { largeProjectFiles, makeLargeProject } from "./checkpoints.js"
import type { Row } from "./measure.js"
import { atMost, millis, race } from "./measure.js"
import type { Environment } from "./setting.js"
import { freshEnvironment } from "./setting.js"

const hermes: ReadonlyArray<string> = [`${repository}dist/bin/hermes.cjs`, "run", "--backend", "bubblewrap"]

const runNode = async (args: ReadonlyArray<string>, cwd: string, env: Environment): Promise<unknown> =>
  execFileSync(process.execPath, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] })

const makeSmallProject = (project: string, env: Environment): void => {
  mkdirSync(project)
  for (let at = 0; at < 50; at++) writeFileSync(`${project}/${at}.ts`, `export const value = ${at}\n`.repeat(40))
  const script = "git init -q && git add -A && git -c user.name=A -c user.email=a@example.com commit -qm one"
  execFileSync("sh", ["-c", script], { cwd: project, env })
}

const startUp = async (scratch: string): Promise<Array<Row>> => {
  const env = freshEnvironment(scratch)
  const [ours, theirs, settings] = [`${env.HOME}/project`, `${env.HOME}/project-of-peer`, `${env.HOME}/srt.json`]
  for (const project of [ours, theirs]) makeSmallProject(project, env)
  writeFileSync(`${ours}/claude`, "#!/bin/sh\n", { mode: 0o755 })
  writeFileSync(
    settings,
    JSON.stringify({
      network: { allowedDomains: ["example.com"], deniedDomains: [] },
      filesystem: { denyRead: ["~/.ssh"], allowWrite: ["."], denyWrite: [] }
    })
  )
  const srt = [`${repository}node_modules/.bin/srt`, "--settings", settings, "true"]
  const withKey = { ...env, ANTHROPIC_API_KEY: `sk-ant-api03-${"0a1B".repeat(12)}` }
  const times = await race(20, {
    plain: () => runNode([...hermes, "--allow", "example.com", "--", "true"], ours, env),
    agent: () => runNode([...hermes, "--", "./claude"], ours, withKey),
    srt: () => runNode(srt, theirs, env)
  })
  const baseline = ["`srt true`", times.srt] as const
  return [
    atMost({ name: "`hermes run -- true` in a project of 50 files", ours: times.plain, baseline, target: 1 }),
    atMost({ name: "The same with an agent's folders, guard and placeholder", ours: times.agent, baseline })
  ]
}

const inLargeProject = async (scratch: string): Promise<Array<Row>> => {
  const env = freshEnvironment(scratch, { HERMES: hermes[0] ?? "", NODE: process.execPath })
  const cwd = `${env.HOME}/project`
  makeLargeProject(cwd, env)
  // A file that has just changed is read again at the next save.
  await sleep(2100)
  const rows: Array<Row> = []
  for (const nth of ["first", "second"]) {
    const start = performance.now()
    const command = '"$NODE" "$HERMES" run --backend bubblewrap -- true'
    const shown = execFileSync("script", ["-qec", command, "/dev/null"], { cwd, env, encoding: "utf8" })
    rows.push({
      name: `The ${nth} \`hermes run -- true\` in a project of ${largeProjectFiles.toLocaleString("en")} files`,
      measured: millis(performance.now() - start),
      baseline: "",
      result: "",
      ...(nth === "first" && { target: { text: "a progress line", met: /Saving the project: \d+%/.test(shown) } })
    })
  }
  return rows
}

export const wholeRun = async (scratch: string): Promise<Array<Row>> => [
  ...(await startUp(scratch)),
  ...(await inLargeProject(scratch))
]
