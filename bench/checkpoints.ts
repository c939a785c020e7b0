/** What checkpoints cost in a large project. No command here runs: the files are judged and saved, and stay. */
import { execFileSync } from "node:child_process"
import { mkdirSync, writeFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import * as Effect from "effect/Effect"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Hermes from "../src/index.js"
import { admit } from "../src/programs/approvals/makeGate.js"
import { collectSaved } from "../src/programs/checkpoints/announce.js"
import { turnCheckpoint } from "../src/programs/checkpoints/turnCheckpoint.js"
import type { FileServices } from "../src/programs/files/FileSystem.js"
import type { Row } from "./measure.js"
import { atMost, millis, race } from "./measure.js"
import type { Environment } from "./setting.js"
import { freshEnvironment, runProgram } from "./setting.js"

export const largeProjectFiles = 40_000

/** A repository of committed files, 100 to each of the folders `src/0` and so on. */
export const makeLargeProject = (project: string, environment: Environment): void => {
  for (let at = 0; at < largeProjectFiles; at++) {
    const folder = `${project}/src/${Math.floor(at / 100)}/${at % 5}`
    mkdirSync(folder, { recursive: true })
    writeFileSync(`${folder}/${at}.ts`, `export const value = ${at}\n`.repeat(40))
  }
  const settings = ["user.name=A", "user.email=a@example.com", "gc.auto=0"].flatMap((each) => ["-c", each])
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "one"]
  ])
    execFileSync("git", [...settings, ...args], { cwd: project, env: environment })
}

export const checkpoints = async (scratch: string): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch)
  const project = `${environment.HOME}/project`
  makeLargeProject(project, environment)
  await sleep(1100)
  const status = (): Promise<void> => runProgram(["git", "-C", project, "status", "--porcelain"], environment)
  await status()
  const runtime = ManagedRuntime.make(Hermes.layer({ environment, cwd: project }))
  const perform = <A, E>(effect: Effect.Effect<A, E, FileServices>, id = "bench"): Promise<A> =>
    runtime.runPromise(effect.pipe(Hermes.withSession({ id }), Hermes.withProfile()))
  const pass = async (command: string, checkpoints: number, id?: string): Promise<void> => {
    const policy = Effect.flatMap(Hermes.TerminalScope, (scope) => scope.policy)
    const place = { on: "sandbox", state: { cwd: project, exports: new Map() } } as const
    const { saved } = await perform(collectSaved(admit({ kind: "command", command }, policy, place)), id)
    if (saved.length !== checkpoints) throw new Error(`${command} saved ${saved.length} checkpoints`)
  }
  const turn = (): Promise<void> => perform(Effect.scoped(turnCheckpoint("a turn")))
  try {
    let count = 0
    const { plain, saving, first, git } = await race(20, {
      plain: () => pass("ls", 0),
      // Each folder's files are new to the store.
      saving: () => pass(`rm -rf src/${count++}`, 1),
      first: () => pass("ls", 0, `session ${count++}`),
      git: status
    })
    const begun = performance.now()
    await turn()
    const firstTurn = performance.now() - begun
    const unchanged = await race(20, { turn, git: status })
    const changed = await race(10, {
      turn: () => {
        writeFileSync(`${project}/notes`, `${count++}`)
        return turn()
      }
    })
    const among = `${largeProjectFiles.toLocaleString("en")} files`
    return [
      {
        name: `Judging and saving 100 of ${among}`,
        measured: millis(saving),
        baseline: `a command with no finding: ${millis(plain)}`,
        result: `${millis(saving - plain)} more`,
        target: { text: "under 150 ms more", met: saving - plain < 150 }
      },
      atMost({ name: "A session's first command there", ours: first, baseline: ["`git status`", git] }),
      atMost({
        name: "A turn's checkpoint, nothing changed",
        ours: unchanged.turn,
        baseline: ["`git status`", unchanged.git],
        target: 2
      }),
      atMost({
        name: "A turn's checkpoint, one file changed",
        ours: changed.turn,
        baseline: ["`git status`", unchanged.git]
      }),
      atMost({ name: "The first turn's checkpoint", ours: firstTurn, baseline: ["`git status`", unchanged.git] })
    ]
  } finally {
    await runtime.dispose()
  }
}
