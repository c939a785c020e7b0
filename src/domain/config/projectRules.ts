/** A project's `.hermes/rules.yaml`. It comes with a repository, so it can hold rules and nothing else. */
import * as Either from "effect/Either"
import { visible } from "../text/visible.js"
import { isNull } from "./files/ConfigNode.js"
import type { Format } from "./files/SourceFile.js"
import { yamlFormat } from "./files/SourceFile.js"
import type { WrittenRule } from "./ownRules.js"
import { readRules, ruleLines, strayKey } from "./ownRules.js"

export interface ProjectRules {
  readonly rules: ReadonlyArray<WrittenRule>
  readonly lines: ReadonlyMap<string, number>
}

const empty: ProjectRules = { rules: [], lines: new Map() }

export const projectRulesFormat: Format<ProjectRules> = {
  empty,
  parse: (file, text) => {
    const { content, problem } = yamlFormat.parse(file, text)
    if (problem !== undefined)
      return { content: empty, problem: { ...problem, message: visible(problem.message.slice(0, 200)) } }
    for (const [key, node] of content.entries)
      if (key !== "rules") return { content: empty, problem: { file, ...strayKey(key, node, ["rules"]) } }
    const node = content.entries.get("rules")
    if (node === undefined || isNull(node)) return { content: empty }
    return Either.match(readRules(node), {
      onLeft: (fault) => ({ content: empty, problem: { file, ...fault } }),
      onRight: (rules) => ({ content: { rules, lines: ruleLines(node) } })
    })
  }
}
