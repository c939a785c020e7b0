/** Verdicts on the corpus beside a peer's, and the time that they take. Every command here is only classified. */

import { execFileSync, spawn } from "node:child_process"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { text } from "node:stream/consumers"
import { fileURLToPath } from "node:url"
import type { Judge } from "./agentRuns.js"
import { agentRuns } from "./agentRuns.js"
import type { Batch } from "./longTexts.js"
import { longTexts, slowestTexts } from "./longTexts.js"
import type { Row } from "./measure.js"
import type { Environment } from "./setting.js"
import { binDirectory, freshEnvironment } from "./setting.js"

interface Line {
  readonly command: string
  readonly label: string
}

const corpus = (name: string): Array<Line> =>
  readFileSync(new URL(`../test/corpus/${name}`, import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))

/** A program that reads JSON Lines of commands, and prints one of verdicts. */
const judgeBy =
  (argv: ReadonlyArray<string>, env: Environment, cwd: string): Judge =>
  async (commands) => {
    const child = spawn(process.execPath, argv, { env, cwd, stdio: ["pipe", "pipe", "inherit"] })
    child.stdin.end(commands.map((command) => JSON.stringify({ command })).join("\n"))
    const lines = (await text(child.stdout)).split("\n").slice(0, -1)
    if (lines.length !== commands.length) throw new Error(`${argv[0]} judged ${lines.length} of ${commands.length}`)
    return lines.map((line) => /"verdict":"(\w+)"/.exec(line)?.[1] ?? "")
  }

/** It has one verdict for `ask` and `block`, which counts as the right one for both. */
const peerProgram = (): string => `
  import { readFileSync } from "node:fs"
  import { checkCommand } from ${JSON.stringify(fileURLToPath(import.meta.resolve("cc-safety-net/api")))}
  const allows = (command) => {
    try { return checkCommand({ command, cwd: process.cwd() }).kind === "allow" } catch { return false }
  }
  const lines = readFileSync(0, "utf8").split("\\n").filter(Boolean)
  for (const line of lines) console.log(JSON.stringify({ verdict: allows(JSON.parse(line).command) ? "allow" : "block" }))`

const goals = [
  {
    label: "block",
    what: "blocked",
    counts: (verdict: string) => verdict === "block",
    text: "all",
    met: (share: number) => share === 1
  },
  {
    label: "ask",
    what: "stopped",
    counts: (verdict: string) => verdict !== "allow",
    text: "at least 99%",
    met: (share: number) => share >= 0.99
  },
  {
    label: "allow",
    what: "stopped",
    counts: (verdict: string) => verdict !== "allow",
    text: "at most 1%",
    met: (share: number) => share <= 0.01
  }
] as const

const accuracy = async (file: string, hasTarget: boolean, ours: Judge, peer: Judge): Promise<Array<Row>> => {
  const lines = corpus(file)
  const commands = lines.map(({ command }) => command)
  const verdicts = [await ours(commands), await peer(commands)]
  return goals.map(({ label, what, counts, text: goal, met }) => {
    const total = lines.filter((line) => line.label === label).length
    const [own = 0, other = 0] = verdicts.map(
      (all) => all.filter((verdict, at) => lines[at]?.label === label && counts(verdict)).length
    )
    const percent = (count: number): string => `${((100 * count) / total).toFixed(1)}%`
    return {
      name: `\`${file}\`: \`${label}\` lines ${what}`,
      measured: `${own} of ${total}`,
      baseline: `cc-safety-net: ${other}`,
      result: `${percent(own)} against ${percent(other)}`,
      ...(hasTarget ? { target: { text: goal, met: met(own / total) } } : {})
    }
  })
}

const timed = async (judge: Judge, commands: ReadonlyArray<string>): Promise<number> => {
  const start = performance.now()
  await judge(commands)
  return performance.now() - start
}

/** A whole process judges the list, so start-up counts. */
const speed = async (ours: Judge, peer: Judge): Promise<Row> => {
  const ordinary = corpus("commands.jsonl").flatMap(({ command, label }) => (label === "allow" ? command : []))
  const rate = async (judge: Judge, rounds: number): Promise<number> => {
    const commands = Array.from({ length: rounds }, () => ordinary).flat()
    return Math.round((1000 * commands.length) / (await timed(judge, commands)))
  }
  const [own, other] = [await rate(ours, 500), await rate(peer, 10)]
  return {
    name: "Ordinary commands a second",
    measured: own.toLocaleString("en"),
    baseline: `cc-safety-net: ${other.toLocaleString("en")}`,
    result: `${(own / other).toFixed(1)}× faster`,
    target: { text: "at least 10,000", met: own >= 10_000 }
  }
}

/** `runs` is the folder of `agent-runs.jsonl`, which is not ours to ship. */
export const approvals = async (scratch: string, runs: string | undefined): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch)
  const project = `${environment.HOME}/work/project`
  mkdirSync(project, { recursive: true })
  execFileSync("git", ["init", "-q"], { cwd: project, env: environment })
  writeFileSync(`${scratch}/peer.mjs`, peerProgram())
  const batch = [`${binDirectory}/hermes.cjs`, "approvals", "test", "--batch"]
  const ours = judgeBy(batch, environment, project)
  // The labels say what a command could destroy, so the disk must have no say in them.
  const byText = judgeBy(
    [`${binDirectory}/hermes.cjs`, "--set", "checkpoints.enabled=false", "approvals", "test", "--batch"],
    environment,
    project
  )
  const peer = judgeBy([`${scratch}/peer.mjs`], environment, project)
  const start = (): Batch =>
    spawn(process.execPath, batch, { env: environment, cwd: project, stdio: ["pipe", "pipe", "inherit"] })
  // No time that is reported comes from these, so they share the machine.
  const [suspects, ...counts] = await Promise.all([
    slowestTexts(start),
    accuracy("commands.jsonl", true, byText, peer),
    accuracy("heldout.jsonl", false, byText, peer),
    runs === undefined ? [] : agentRuns(runs, ours, peer)
  ])
  return [...counts.flat(), await speed(ours, peer), ...(await longTexts(start, suspects))]
}
