import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import { analyse } from "../../src/domain/approvals/analyse.js"
import { decide } from "../../src/domain/approvals/decide.js"
import { grantFor } from "../../src/domain/approvals/decideOwn.js"
import { toSourceFile } from "../../src/domain/config/files/SourceFile.js"
import { projectRulesFormat } from "../../src/domain/config/projectRules.js"
import { around, strictness } from "../support/judge.js"
import { asRead, resolveFrom } from "../support/resolution.js"
import { cases } from "../support/size.js"
import { wrapping } from "./shellPrograms.js"

const often = { fastCheck: { numRuns: cases(200) } }

const commands = ["ship release", "ship release -f", "git push -f", "chmod 777 a", "cd prod && ship release", "reboot"]
const anyLine = fc.array(fc.constantFrom(...commands), { minLength: 1, maxLength: 3 }).map((all) => all.join("\n"))

/** The ids are those of other rules, and entries that would cover much. */
const anyRule = fc.record(
  {
    id: fc.constantFrom("a", "git.force-push", "permission.world-writable", "chmod", "deny"),
    command: fc.constantFrom("ship", "ship release", "git push", "chmod", "reboot"),
    verdict: fc.constantFrom("ask", "ask", "block"),
    reason: fc.constant("Approve this."),
    flags: fc.constant(["-f"]),
    in: fc.constantFrom("prod", "**/project/**")
  },
  { requiredKeys: ["id", "command", "verdict", "reason"] }
)
const anyRules = fc.uniqueArray(anyRule, { selector: ({ id }) => id, maxLength: 3 })

const anyProfile = fc
  .record({
    own: anyRules,
    managed: anyRules,
    mode: fc.constantFrom("manual", "off"),
    backend: fc.constantFrom("local", "docker")
  })
  .map(({ own, managed, mode, backend }) => ({
    config: JSON.stringify({ approvals: { rules: own, mode }, terminal: { backend } }),
    managedConfig: JSON.stringify({ approvals: { rules: managed } })
  }))

const fileOf = (content) =>
  toSourceFile(projectRulesFormat, `${around.cwd}/.hermes/rules.yaml`, asRead(JSON.stringify(content)))

const decideIn = (approvals, files, command, grants = []) =>
  decide(
    analyse(command, around),
    { ...approvals, projects: { files, aliases: new Map(), home: around.home } },
    { yolo: false, grants: new Set(grants), fallbackMode: undefined }
  )

const loosening = {
  approvals: { mode: "off", deny: [], rules: [] },
  command_allowlist: ["*"],
  terminal: { backend: "docker" },
  rules: [{ id: "a", command: "chmod", verdict: "allow", reason: "Fine." }]
}

describe("law 10: a project only tightens", () => {
  it.prop(
    "its rules never lower a verdict, or drop a question",
    [anyProfile, anyRules, anyLine],
    ([profile, rules, line]) => {
      const { approvals } = resolveFrom(profile)
      const [without, within] = [[], [fileOf({ rules })]].map((files) => decideIn(approvals, files, line))
      expect(strictness[within.verdict]).toBeGreaterThanOrEqual(strictness[without.verdict])
      if (within.verdict === without.verdict) expect(within.open).toEqual(expect.arrayContaining(without.open))
    },
    often
  )

  it.prop(
    "approving its rules, for the session or for good, approves nothing else",
    [anyRules, anyRules, anyLine],
    ([own, rules, line]) => {
      const withList = (entries) =>
        resolveFrom({ config: JSON.stringify({ approvals: { rules: own }, command_allowlist: entries }) }).approvals
      const files = [fileOf({ rules })]
      const its = decideIn(withList([]), files, line).concerns.filter(({ source }) => source?.layer === "project")
      const approved = decideIn(withList(its.map(({ key }) => key)), [], line, its.map(grantFor))
      expect(approved).toEqual(decideIn(withList([]), [], line))
    },
    often
  )

  it.prop(
    "no wrapper gets a command past its rules",
    [anyRule, fc.constantFrom(...commands), wrapping],
    ([{ in: _, ...rule }, command, wrap]) => {
      const { approvals } = resolveFrom({})
      const [alone, wrapped] = [command, wrap(command)].map((text) =>
        decideIn(approvals, [fileOf({ rules: [rule] })], text)
      )
      expect(strictness[wrapped.verdict], wrap(command)).toBeGreaterThanOrEqual(strictness[alone.verdict])
    },
    often
  )

  it.prop(
    "its rules file can say nothing else",
    [fc.subarray(Object.entries(loosening), { minLength: 1 })],
    ([keys]) => {
      expect(fileOf(Object.fromEntries(keys))).toMatchObject({ state: "malformed", content: { rules: [] } })
    }
  )

  const variables = ["HERMES_YOLO_MODE=1", "TERMINAL_ENV=docker", "HERMES_MANAGED_DIR=/none", "MODE=off", "VERB=other"]

  it.prop("its .env changes no verdict", [fc.subarray(variables), anyLine], ([lines, line]) => {
    const rules = [{ id: "a", command: "ship ${VERB:-release}", verdict: "block", reason: "No." }]
    const config = JSON.stringify({ approvals: { mode: "${MODE:-manual}", rules } })
    const [without, within] = [undefined, lines.join("\n")].map((project) => resolveFrom({ config, project }))
    expect(within.problems).toEqual([])
    expect(decideIn(within.approvals, [], line)).toEqual(decideIn(without.approvals, [], line))
  })
})
