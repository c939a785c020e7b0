/** `judge`, with the rules of the projects that a command runs in. */
import * as Effect from "effect/Effect"
import type { SessionApprovals } from "../../domain/approvals/decide.js"
import { directoriesOf } from "../../domain/approvals/matchOwnRules.js"
import type { OwnRule, Projects } from "../../domain/approvals/OwnRule.js"
import { rulesInFile } from "../../domain/approvals/OwnRule.js"
import type { Action, Place } from "../../domain/policy/Action.js"
import type { Judgement, Rules } from "../../domain/policy/judge.js"
import { judge, shellContextOf } from "../../domain/policy/judge.js"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { unavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { isExact } from "../../domain/text/marks.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"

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

/**
 * The rules of `roots` hold wherever the command goes. Those of another project hold for a command that enters it,
 * which only its analysis can tell.
 */
export const judgeInProjects = (
  action: Action,
  rules: Rules,
  place: Place,
  session: SessionApprovals,
  roots: ReadonlyArray<string> = [rules.approvals.projectDirectories.start]
): Effect.Effect<Judgement, PolicyUnavailable, TerminalScope> =>
  Effect.suspend(() => {
    if (action.kind !== "command" && action.kind !== "job input" && !("name" in action))
      return Effect.succeed(judge(action, rules, place, session))
    const { approvals } = rules
    const hasRules = ({ files }: Projects): boolean => files.length + approvals.ownRules.length > 0
    const judgeIn = (projects: Projects): Judgement =>
      judge(action, hasRules(projects) ? { ...rules, approvals: { ...approvals, projects } } : rules, place, session)
    const cwd = place.state?.cwd ?? shellContextOf(rules, place, action.kind === "command" ? action : {}).cwd
    return Effect.flatMap(projectsOf(rules, place, roots, [cwd]), (here) => {
      const judgement = judgeIn(here)
      const entered = new Set([cwd])
      for (const call of judgement.analysis?.calls ?? [])
        if (!call.remote) for (const directory of directoriesOf(call)) entered.add(knownPart(directory))
      if (entered.size === 1) return Effect.succeed(judgement)
      return Effect.map(projectsOf(rules, place, roots, [...entered]), (all) => {
        const isNews = all.files.length !== here.files.length || all.aliases.size !== here.aliases.size
        return isNews && hasRules(all) ? judgeIn(all) : judgement
      })
    })
  })

/** Every rule of one's own that a new session's commands meet. */
export const ownRulesOf = (rules: Rules): Effect.Effect<Array<OwnRule>, PolicyUnavailable, TerminalScope> =>
  Effect.map(projectsOf(rules, { on: "host" }, [rules.approvals.projectDirectories.start], []), ({ files, home }) => [
    ...rules.approvals.ownRules,
    ...files.flatMap((file) => rulesInFile(file, home))
  ])
