import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import { analyse } from "../../src/domain/approvals/analyse.js"
import { around, judgeWith, strictness, verdictOf } from "../support/judge.js"
import { cases } from "../support/size.js"
import { allowlist, anyCommand, launcherChain, wrapping } from "./shellPrograms.js"

const often = { fastCheck: { numRuns: cases(1500) } }

describe("law 6: wrapping never weakens", () => {
  it.prop(
    "a command inside any nest of wrappers is judged at least as strictly as alone",
    [anyCommand, wrapping, allowlist],
    ([command, wrap, entries]) => {
      const judge = judgeWith({ config: { command_allowlist: entries } })
      const [alone, wrapped] = [command, wrap(command)].map((text) => strictness[judge(text).verdict])
      expect(wrapped, wrap(command)).toBeGreaterThanOrEqual(alone)
    },
    often
  )

  const simple = anyCommand.filter(
    (command) => /^[\w/][\w./-]* [^;&|<>(){}`\n]*$/.test(command) && !/^(eval|source|cd|export) /.test(command)
  )

  it.prop(
    "and so is a simple command behind any launchers",
    [simple, launcherChain],
    ([command, chain]) => {
      expect(strictness[verdictOf(`${chain} ${command}`)]).toBeGreaterThanOrEqual(strictness[verdictOf(command)])
    },
    often
  )

  const risky = anyCommand.filter((command) => verdictOf(command) === "ask")

  it.prop(
    "an entry or a grant for one command covers no other in the same line",
    [risky, risky, wrapping, fc.constantFrom("text", "glob", "key", "grant")],
    ([covered, other, wrap, means]) => {
      const rules = analyse(covered, around).findings.map(({ rule }) => rule)
      const entries = {
        text: [covered],
        glob: [`${covered.split(" ")[0]} *`],
        key: rules.map(({ key }) => key),
        grant: []
      }
      const grants = means === "grant" ? rules.map(({ id }) => id) : []
      const judge = judgeWith({ config: { command_allowlist: entries[means] }, grants })
      fc.pre(judge(other).verdict === "ask")
      expect(judge(`(\n${covered}\n)\n${wrap(other)}`).verdict).not.toBe("allow")
    },
    { fastCheck: { numRuns: cases(500) } }
  )
})
