/** `judge`, with the rules of the projects that a command runs in. */
import * as Effect from "effect/Effect"
import type { SessionApprovals } from "../../domain/approvals/decide.js"
import { directoriesOf } from "../../domain/approvals/matchOwnRules.js"
import type { OwnRule, Projects } from "../../domain/approvals/OwnRule.js"
import { rulesInFile } from "../../domain/approvals/OwnRule.js"
import type { Action, Place } from "../../domain/policy/Action.js"
import type { Judgement, Rules } from "../../domain/policy/judge.js"
import { judge, shellContextOf } from "../../domain/policy/judge.js"
import { branchOrPath } from "../../domain/shell/commands/branchOrPath.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { unavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { isExact } from "../../domain/text/marks.js"
import type { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { presentPaths } from "../checkpoints/presentPaths.js"

/** `roots` are on the host, and `directories` in the place. A file with a fault stops the command. */
const projectsOf = (
  { approvals }: Rules,
  { on }: Place,
  roots: ReadonlyArray<string>,
  directories: ReadonlyArray<string>
): Effect.Effect<Projects, PolicyUnavailable, TerminalScope> =>
  Effect.flatMap(TerminalScope, ({ profile, projectsAt }) => {
    const pairs = directories.flatMap((directory) => {
      const path = on === "sandbox" ? approvals.projectDirectories.onHost(directory) : directory
      return path === undefined ? [] : [{ directory, path }]
    })
    return Effect.flatMap(projectsAt([...new Set([...roots, ...pairs.map(({ path }) => path)])]), (found) => {
      const problem = found.files.find((file) => file.problem !== undefined)?.problem
      if (problem !== undefined) return unavailable(profile, problem)
      const aliases = pairs
        .filter(({ directory, path }) => path !== directory || found.aliases.has(path))
        .map(({ directory, path }) => [directory, [path, ...(found.aliases.get(path) ?? [])]] as const)
      return Effect.succeed({ ...found, aliases: new Map(aliases) })
    })
  })

/** The part of a path before the first folder that is only known once the command runs. */
const knownPart = (path: string): string =>
  isExact(path) ? path : path.replace(/(^|\/)[^/]*[\ufdd0-\ufddb\ufffe\uffff].*$/s, "") || "/"

/** The directories besides `cwd` that a command enters. */
const enteredBy = ({ analysis }: Judgement, cwd: string): Set<string> => {
  const entered = new Set<string>()
  for (const call of analysis?.calls ?? [])
    if (!call.remote) for (const directory of directoriesOf(call)) if (directory !== cwd) entered.add(directory)
  return entered.size === 0 ? entered : new Set(Array.from(entered, knownPart))
}

/** Words such as `src` in `git checkout src`, which may be branches or paths. */
const unsurePaths = (action: Action, { checkpoints }: Rules, { analysis }: Judgement): ReadonlyArray<string> =>
  action.kind === "command" && checkpoints.isEnabled
    ? (analysis?.calls.map(branchOrPath).filter((path) => path !== undefined) ?? [])
    : []

type Judged = Effect.Effect<Judgement, PolicyUnavailable, TerminalScope | Checkpoints>

/**
 * A judge of actions that start in `cwd`, whose rules it reads once. The rules of `roots` hold wherever a command goes.
 * Those of another project hold for a command that enters it, which only its analysis can tell.
 */
export const judgeFrom = (
  cwd: string,
  rules: Rules,
  place: Place,
  session: SessionApprovals,
  roots: ReadonlyArray<string> = [rules.approvals.projectDirectories.start]
): Effect.Effect<(action: Action) => Judged, PolicyUnavailable, TerminalScope> =>
  Effect.map(projectsOf(rules, place, roots, [cwd]), (here) => {
    const { approvals } = rules
    const hasRules = ({ files }: Projects): boolean => files.length + approvals.ownRules.length > 0
    const judgeIn = (action: Action, projects: Projects): Judgement =>
      judge(action, hasRules(projects) ? { ...rules, approvals: { ...approvals, projects } } : rules, place, session)
    return (action) => {
      const judgement = judgeIn(action, here)
      // No rule is stricter, and a text that is too complex may enter thousands of directories.
      if (judgement.verdict === "block") return Effect.succeed(judgement)
      const [entered, unsure] = [enteredBy(judgement, cwd), unsurePaths(action, rules, judgement)]
      if (entered.size + unsure.length === 0) return Effect.succeed(judgement)
      const all = entered.size === 0 ? Effect.succeed(here) : projectsOf(rules, place, roots, [cwd, ...entered])
      return Effect.zipWith(all, presentPaths(unsure, rules, place), (projects, present) => {
        if (present.length > 0 && action.kind === "command") return judgeIn({ ...action, present }, projects)
        const isNews = projects.files.length !== here.files.length || projects.aliases.size !== here.aliases.size
        return isNews && hasRules(projects) ? judgeIn(action, projects) : judgement
      })
    }
  })

export const judgeInProjects = (
  action: Action,
  rules: Rules,
  place: Place,
  session: SessionApprovals,
  roots?: ReadonlyArray<string>
): Judged =>
  Effect.suspend(() => {
    if (action.kind !== "command" && action.kind !== "job input" && !("name" in action))
      return Effect.succeed(judge(action, rules, place, session))
    const cwd = place.state?.cwd ?? shellContextOf(rules, place, action.kind === "command" ? action : {}).cwd
    return Effect.flatMap(judgeFrom(cwd, rules, place, session, roots), (judgeHere) => judgeHere(action))
  })

/** Every rule of one's own that a new session's commands meet. */
export const ownRulesOf = (rules: Rules): Effect.Effect<Array<OwnRule>, PolicyUnavailable, TerminalScope> =>
  Effect.map(projectsOf(rules, { on: "host" }, [rules.approvals.projectDirectories.start], []), ({ files, home }) => [
    ...rules.approvals.ownRules,
    ...files.flatMap((file) => rulesInFile(file, home))
  ])
