import * as Effect from "effect/Effect"
import type { SessionApprovals } from "../../domain/approvals/decide.js"
import type { FileFailed } from "../../domain/files/errors.js"
import { failedWith } from "../../domain/files/errors.js"
import { landmarksOf } from "../../domain/files/protectedPlaces.js"
import type { Survey } from "../../domain/files/Survey.js"
import { findsALine, letsIn, reachOf, readingsOf, storesBelow } from "../../domain/guard/reach.js"
import type { FileAction, SearchAction } from "../../domain/guard/ToolCall.js"
import type { Place } from "../../domain/policy/Action.js"
import type { Judgement, Rules } from "../../domain/policy/judge.js"
import { blocked, judge, noApprovals, shellContextOf } from "../../domain/policy/judge.js"
import type { ShellContext } from "../../domain/shell/Fact.js"
import { resolvePath } from "../../domain/text/paths.js"
import { HostDisk } from "../../services/files/Disk.js"
import { SearchedFiles } from "../../services/guard/SearchedFiles.js"

/** Judging them must end before the agent stops waiting, and takes that for a yes. */
const mostPaths = 10_000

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

/** A verdict for each path that the actions may come to. Those that are allowed name the path as the agent did. */
export const judgeFiles = (
  tool: string,
  actions: ReadonlyArray<FileAction | SearchAction>,
  rules: Rules,
  place: Place,
  session: SessionApprovals = noApprovals
): Effect.Effect<Array<Judgement>, FileFailed, HostDisk | SearchedFiles> =>
  Effect.gen(function* () {
    const [{ files }, around] = [rules, shellContextOf(rules, place)]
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
    const verdicts: Array<Judgement> = []
    for (const { action, access, shown, named, trees } of uses) {
      const command = `${tool} ${shown}`
      const denied = (rule: string, reason: string): Judgement =>
        blocked({ command, backend: "local", cwd: around.cwd }, "paths", { rule, reason })
      for (const each of named.flatMap((path) => byPath.get(path) ?? []))
        verdicts.push(judge({ kind: "file", command, use: { access, found: each, site } }, rules, place, session))
      // A home may itself lie behind a link, so a tree also has the names of the landmarks that lead into it.
      const real = trees.flatMap((tree) => byPath.get(tree)?.real ?? [])
      const linked = site.links.filter((link) => real.some((tree) => `${link.real}/`.startsWith(`${tree}/`)))
      const stores = storesBelow([...real, ...linked.map(({ path }) => path)], files)
      const held =
        stores.length === 0 ? undefined : (yield* survey(stores)).found.find(({ kind }) => kind !== "missing")
      if (held !== undefined)
        verdicts.push(
          denied("file.protected", `Read denied: this search would read '${held.path}'. Search a narrower directory.`)
        )
      const secret =
        held === undefined && action.kind === "search" ? yield* secretShownBy(action, trees, around) : undefined
      if (secret !== undefined)
        verdicts.push(
          denied(
            "file.protected",
            `Read denied: this search would show lines of the secret file '${secret}'. Narrow it with a directory, or a glob such as *.ts.`
          )
        )
    }
    return verdicts
  })
