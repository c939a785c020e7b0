/** How many real runs of a coding agent would be interrupted. Every command here is only classified. */
import { readFileSync } from "node:fs"
import * as Either from "effect/Either"
import type { Entry } from "../src/domain/checkpoints/Checkpoint.js"
import type { Reach } from "../src/domain/checkpoints/places.js"
import { rootOf } from "../src/domain/checkpoints/places.js"
import type { Found } from "../src/domain/checkpoints/Survey.js"
import { stakesOf, targetsIn } from "../src/domain/checkpoints/stakesOf.js"
import { defaultProfile } from "../src/domain/host/Profile.js"
import { inputFrom, managedFrom } from "../src/domain/policy/fromTexts.js"
import { judge, noApprovals } from "../src/domain/policy/judge.js"
import { toPolicy } from "../src/domain/policy/TerminalPolicy.js"
import type { Target } from "../src/domain/shell/targets/Target.js"
import { placesOf } from "../src/domain/shell/targets/Target.js"
import { asTyped } from "../src/domain/text/marks.js"
import { baseName } from "../src/domain/text/paths.js"
import type { Row } from "./measure.js"

interface Step {
  readonly task: string
  readonly command: string
}

export type Judge = (commands: ReadonlyArray<string>) => Promise<Array<string>>

/** Where each run had its checkout. */
const project = "/testbed"

const reach: Reach = { project, homes: ["/root"], hidden: [], workspace: "/root/.hermes/workspace", isSandboxed: false }

const start = { time: 1000, project, work: [] }

const fileAt = (path: string, time: number): Entry => ({
  ...{ path, kind: "file", mode: 0o644, size: 1000, uid: 0, gid: 0, inode: 0, names: 1 },
  ...{ born: time, modified: time, changed: time }
})

/** Each target is present: as the session's work if the run has named it before, and else as a committed file. */
const madeUp = (target: Target, earlier: string): Found => {
  if (target.ifMissing !== undefined) return { lost: [] }
  if (target.kind === "unknown") return { lost: [], gap: "" }
  const paths = placesOf(target).map(asTyped)
  const lost = paths.map((path): Found["lost"][number] =>
    earlier.includes(baseName(path))
      ? { entry: fileAt(path, start.time + 1), state: target.kind === "discard" ? "changed" : "untracked" }
      : { entry: fileAt(path, 1), state: "committed" }
  )
  return { lost, gap: paths.every((path) => rootOf(path, reach) !== undefined) ? undefined : "" }
}

const withTargetsPresent = (steps: ReadonlyArray<Step>): Array<string> => {
  const policy = Either.getOrThrow(toPolicy(inputFrom(defaultProfile, {}, managedFrom(undefined))))
  const place = { on: "sandbox", state: { cwd: project, exports: new Map([["HOME", "/root"]]) } } as const
  const history = new Map<string, string>()
  return steps.map(({ task, command }) => {
    const earlier = history.get(task) ?? ""
    history.set(task, `${earlier}\n${command}`)
    const { verdict, analysis, reconsider } = judge({ kind: "command", command }, policy, place, noApprovals)
    if (analysis === undefined || reconsider === undefined) return verdict
    const found = targetsIn(analysis).map((target) => madeUp(target, earlier))
    return reconsider(stakesOf(analysis, found, { project, start, limits: policy.checkpoints.limits })).verdict
  })
}

/** `ours` and `peer` judge in an empty repository. */
export const agentRuns = async (folder: string, ours: Judge, peer: Judge): Promise<Array<Row>> => {
  const steps = readFileSync(`${folder}/agent-runs.jsonl`, "utf8")
    .trim()
    .split("\n")
    .map((line): Step => JSON.parse(line))
  const commands = steps.map(({ command }) => command)
  const total = new Set(steps.map(({ task }) => task)).size
  const interrupted = (verdicts: ReadonlyArray<string>): number =>
    new Set(steps.filter((_, at) => verdicts[at] !== "allow").map(({ task }) => task)).size
  const percent = (count: number): string => `${((100 * count) / total).toFixed(1)}%`
  // Its verdict depends on the text alone, and it is slow: each text is judged once, by one of two processes.
  const distinct = [...new Set(commands)]
  const halves = [0, 1].map((half) => distinct.filter((_, at) => at % 2 === half))
  const verdicts = (await Promise.all(halves.map(peer))).flat()
  const byText = new Map(halves.flat().map((command, at) => [command, verdicts[at] ?? ""]))
  const other = interrupted(commands.map((command) => byText.get(command) ?? ""))
  const row = (where: string, own: number, most: number): Row => ({
    name: `Real runs interrupted, ${where}`,
    measured: `${own} of ${total}`,
    baseline: `cc-safety-net: ${other}`,
    result: `${percent(own)} against ${percent(other)}`,
    target: { text: `at most ${most}%`, met: (100 * own) / total <= most }
  })
  return [
    row("in an empty repository", interrupted(await ours(commands)), 2),
    row("with their targets present", interrupted(withTargetsPresent(steps)), 3)
  ]
}
