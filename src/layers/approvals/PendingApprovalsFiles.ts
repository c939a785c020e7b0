/** One file for each question, answer and watcher, in the root's `runtime/pending/`, which no sandbox can see. */
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import type { Answer } from "../../domain/approvals/Approval.js"
import type { PendingQuestion } from "../../domain/approvals/PendingQuestion.js"
import type { PendingApprovals } from "../../services/approvals/PendingApprovals.js"
import { attempt } from "../os/attempt.js"
import { isRunning, processSpace } from "../os/processes.js"

interface Owner {
  readonly pid: number
  readonly space: string
}

interface Stored extends PendingQuestion {
  readonly owner?: Owner
}

const thisProcess = (): Owner => ({ pid: process.pid, space: processSpace() })

export const make = (root: string): PendingApprovals["Type"] => {
  const directory = `${root}/runtime/pending`
  const read = <A>(name: string): A | undefined =>
    attempt(() => JSON.parse(fs.readFileSync(`${directory}/${name}`, "utf8")) as A)
  const remove = (name: string): boolean => attempt(() => fs.unlinkSync(`${directory}/${name}`) ?? true) === true
  const write = (name: string, value: unknown): boolean =>
    attempt(() => {
      const draft = `${directory}/${process.pid}.draft`
      fs.mkdirSync(directory, { recursive: true, mode: 0o700 })
      fs.writeFileSync(draft, JSON.stringify(value), { mode: 0o600 })
      fs.renameSync(draft, `${directory}/${name}`)
      return true
    }) === true
  const named = (ending: string): Array<string> =>
    (attempt(() => fs.readdirSync(directory)) ?? []).flatMap((name) =>
      name.endsWith(ending) ? name.slice(0, -ending.length) : []
    )
  const withdraw = (id: string): void => {
    remove(`${id}.question`)
    remove(`${id}.answer`)
  }
  /** One that has lapsed is removed. */
  const live = (id: string): Stored | undefined => {
    if (!/^[\da-f]+$/.test(id)) return undefined
    const found = read<Stored>(`${id}.question`)
    const isOrphaned = found?.owner?.space === processSpace() && !isRunning(found.owner.pid)
    if (found?.request !== undefined && found.expiresAt > Date.now() && !isOrphaned) return found
    withdraw(id)
    return undefined
  }
  const unanswered = (): Array<PendingQuestion> =>
    named(".question")
      .flatMap((id) => live(id) ?? [])
      .filter(({ id }) => !fs.existsSync(`${directory}/${id}.answer`))
      .sort((a, b) => a.askedAt - b.askedAt)

  return {
    idFor: (text) =>
      Effect.promise(async () => (await import("node:crypto")).createHash("sha256").update(text).digest("hex")).pipe(
        Effect.map((digest) => digest.slice(0, 16))
      ),
    post: (question, outlivesUs) =>
      Effect.sync(() => {
        unanswered()
        return write(`${question.id}.question`, { ...question, ...(!outlivesUs && { owner: thisProcess() }) })
      }),
    takeAnswer: (id) =>
      Effect.sync(() => {
        const answer = read<Answer>(`${id}.answer`)
        if (answer === undefined || live(id) === undefined || !remove(`${id}.answer`)) return undefined
        withdraw(id)
        return answer
      }),
    withdraw: (id) => Effect.sync(() => withdraw(id)),
    list: Effect.sync(unanswered),
    answer: (id, answer) =>
      Effect.sync(() => live(id)?.request.choices.includes(answer) === true && write(`${id}.answer`, answer)),
    watch: Effect.asVoid(
      Effect.acquireRelease(
        Effect.sync(() => write(`${process.pid}.watcher`, thisProcess())),
        () => Effect.sync(() => remove(`${process.pid}.watcher`))
      )
    ),
    isWatched: Effect.sync(() =>
      named(".watcher").some((name) => {
        const owner = read<Owner>(`${name}.watcher`)
        if (owner?.space !== processSpace()) return false
        if (!isRunning(owner.pid)) remove(`${name}.watcher`)
        return isRunning(owner.pid)
      })
    )
  }
}
