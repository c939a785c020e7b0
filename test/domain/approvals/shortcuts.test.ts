/** What the analysis skips or remembers must not change a verdict. */
import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import { relation } from "../../../src/domain/shell/places.js"
import { marks } from "../../../src/domain/text/marks.js"
import { baseName, lastTwo } from "../../../src/domain/text/paths.js"
import { around, judgeWith, ruleIds } from "../../support/judge.js"

const pathOf = (...characters) => fc.array(fc.constantFrom(...characters), { maxLength: 6 }).map((all) => all.join(""))

describe("paths", () => {
  it.prop("end as their parts say", [pathOf("/", "a", ".")], ([path]) => {
    expect([baseName(path), lastTwo(path)]).toEqual([path.split("/").at(-1), path.split("/").slice(-2).join("/")])
  })

  it.each([
    ["/ETC/hermes/a", "/etc/hermes", "inside"],
    ["/etc/\u212a", "/etc/k", "is"],
    [`/etc//${marks.star}`, "/etc/hermes", "is"],
    [`etc/${marks.star}`, "/etc/hermes", "is"],
    [`/e${marks.question}c`, "/etc/hermes", "holds"],
    [`/etcetera/${marks.star}`, "/etc/hermes", undefined],
    ["/etc/her", "/etc/hermes", undefined]
  ])("%j stands to %j as %j", (path, place, way) => expect(relation(path, place)).toBe(way))
})

it("an agent's settings move with their variable from one command to the next", () => {
  const movedTo = (directory) => ({ variables: new Map([...around.variables, ["CODEX_HOME", directory]]) })
  const asks = (directory) => ruleIds("touch /tmp/a/hooks.json", movedTo(directory)).includes("policy.agent-hooks")
  expect(["/tmp/a", "/tmp/b", "/tmp/a"].map(asks)).toEqual([true, false, true])
})

it("a rule finds its program after hundreds that no rule knows", () => {
  const unknown = Array.from({ length: 300 }, (_, at) => `tool${at};`).join("")
  expect(ruleIds(`${unknown} killall5`)).toEqual(["floor.kill-all"])
})

it("a program's kind follows its call, and not an earlier one of the same name", () => {
  const commands = ["shipit remove a", "./shipit remove a", "shipit remove a"]
  expect(commands.map((command) => ruleIds(command).length)).toEqual([1, 0, 1])
})

it.each([
  ["Deploy prod*", "env /opt/bin/DEPLOY 'prod'"],
  ["/opt/bin/a-rather-long-name *", "env /opt/bin/a-rather-long-name 'b'"],
  ["d?ploy prod", "env deploy 'prod'"],
  ["*ploy prod", "env deploy 'prod'"],
  ["déploy prod", "env DÉPLOY 'prod'"],
  ["deploy prod", "ｄeploy \t prod"]
])("the deny rule %j finds %j", (pattern, command) => {
  expect(judgeWith({ config: { approvals: { deny: [pattern] } } })(command).by).toBe("deny")
})
