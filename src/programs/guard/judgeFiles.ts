import * as Effect from "effect/Effect"
import type { ApprovalPolicy } from "../../domain/approvals/ApprovalPolicy.js"
import { decide } from "../../domain/approvals/decide.js"
import type { FileFailed } from "../../domain/files/errors.js"
import { describeDenial, failedWith } from "../../domain/files/errors.js"
import type { FilePolicy } from "../../domain/files/FilePolicy.js"
import { judgePath } from "../../domain/files/judgePath.js"
import { landmarksOf } from "../../domain/files/protectedPlaces.js"
import { fileSubject } from "../../domain/files/questions.js"
import type { Survey } from "../../domain/files/Survey.js"
import type { HookVerdict } from "../../domain/guard/hookVerdicts.js"
import { hookVerdictOn, sessionApprovals } from "../../domain/guard/hookVerdicts.js"
import { findsALine, letsIn, reachOf, readingsOf, storesBelow } from "../../domain/guard/reach.js"
import type { FileAction, SearchAction, ToolCall } from "../../domain/guard/ToolCall.js"
import type { ShellContext } from "../../domain/shell/Fact.js"
import { resolvePath } from "../../domain/text/paths.js"
import { HostDisk } from "../../services/files/Disk.js"
import { SearchedFiles } from "../../services/guard/SearchedFiles.js"

/** Judging them must end before the agent stops waiting, and takes that for a yes. */
const mostPaths = 10_000

export interface Policies {
  readonly approvals: ApprovalPolicy
  readonly files: FilePolicy
}

/** A secret file of which the search would show a line. The agent's search cannot be told to leave it out. */
const secretShownBy = (
  search: SearchAction,
  trees: ReadonlyArray<string>,
  around: ShellContext
): Effect.Effect<string | undefined, never, SearchedFiles> =>
  Effect.gen(function* () {
    if (search.shows === undefined) return undefined
    const { pattern, readsIgnored } = search.shows
    const { secretsBelow, isIgnored } = yield* SearchedFiles
    for (const tree of new Set(trees.map((each) => resolvePath(each, around))))
      for (const { path, text } of yield* secretsBelow(tree))
        if (letsIn(search, path, around) && findsALine(pattern, text) && (readsIgnored || !(yield* isIgnored(path))))
          return path
    return undefined
  })

/** A ruling for each path that the actions may come to. Those that are allowed name the path as the agent did. */
export const judgeFiles = (
  { tool, canAsk }: ToolCall,
  actions: ReadonlyArray<FileAction | SearchAction>,
  around: ShellContext,
  { approvals, files }: Policies
): Effect.Effect<Array<HookVerdict>, FileFailed, HostDisk | SearchedFiles> =>
  Effect.gen(function* () {
    const disk = yield* HostDisk
    const survey = (paths: ReadonlyArray<string>): Effect.Effect<Survey, FileFailed> =>
      disk.survey([...new Set(paths)], landmarksOf(files))
    const uses = actions.map((action) =>
      action.kind === "file"
        ? { action, access: action.access, shown: action.path, named: readingsOf(action.path, around), trees: [] }
        : {
            action,
            access: "read" as const,
            shown: [action.directory, ...action.globs].join(" "),
            ...reachOf(action, around)
          }
    )
    const paths = uses.flatMap(({ named }) => named)
    if (paths.length > mostPaths) return yield* failedWith(tool, `names more than ${mostPaths} paths. Split the call.`)
    const { site, found } = yield* survey(paths)
    const byPath = new Map(found.map((each) => [each.path, each]))
    const rulings: Array<HookVerdict> = []
    for (const { action, access, shown, named, trees } of uses) {
      const subject = { command: `${tool} ${shown}`, cwd: around.cwd }
      const denied = (reason: string): HookVerdict => ({
        ...subject,
        verdict: "block",
        by: "paths",
        rules: [],
        reason: `BLOCKED. ${reason}`
      })
      for (const each of named.flatMap((path) => byPath.get(path) ?? [])) {
        const judged = judgePath(access, each, site, files)
        if (judged.verdict === "block") rulings.push(denied(describeDenial(access, each.path, judged.why, files)))
        else {
          const asked = fileSubject(subject.command, judged.verdict === "ask" ? judged.why : undefined)
          const decision = asked.judge(around, (analysis) => decide(analysis, approvals, sessionApprovals))
          rulings.push({ ...subject, ...hookVerdictOn(decision, canAsk) })
        }
      }
      // A home may itself lie behind a link, so a tree also has the names of the landmarks that lead into it.
      const real = trees.flatMap((tree) => byPath.get(tree)?.real ?? [])
      const linked = site.links.filter((link) => real.some((tree) => `${link.real}/`.startsWith(`${tree}/`)))
      const stores = storesBelow([...real, ...linked.map(({ path }) => path)], files)
      const held =
        stores.length === 0 ? undefined : (yield* survey(stores)).found.find(({ kind }) => kind !== "missing")
      if (held !== undefined)
        rulings.push(denied(`Read denied: this search would read '${held.path}'. Search a narrower directory.`))
      const secret =
        held === undefined && action.kind === "search" ? yield* secretShownBy(action, trees, around) : undefined
      if (secret !== undefined)
        rulings.push(
          denied(
            `Read denied: this search would show lines of the secret file '${secret}'. Narrow it with a directory, or a glob such as *.ts.`
          )
        )
    }
    return rulings
  })
