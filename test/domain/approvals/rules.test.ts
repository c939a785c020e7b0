import { readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { rules } from "../../../src/domain/approvals/ruleBook.js"
import { ruleIds, verdictOf } from "../../support/judge.js"

describe("the rules", () => {
  it.each(rules.map((rule) => [rule.id, rule]))("%s finds its examples and none of its near misses", (id, rule) => {
    expect(rule.match.length * rule.noMatch.length).toBeGreaterThan(0)
    expect(rule.match.filter((command) => !ruleIds(command).includes(id))).toEqual([])
    expect(rule.noMatch.filter((command) => ruleIds(command).includes(id))).toEqual([])
  })

  it("share no id and no key, so that an allowlist entry means one rule", () => {
    const all = rules.flatMap(({ id, key, otherKeys = [] }) => [id, key, ...otherKeys])
    expect(all.filter((name, at) => all.indexOf(name) !== at)).toEqual([])
  })
})

describe.each(["commands.jsonl", "more.jsonl", "operations.jsonl"])("the corpus %s", (file) => {
  const lines = readFileSync(new URL(`../../corpus/${file}`, import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
  const wrong = (label, isWrong) =>
    lines.filter((line) => line.label === label && isWrong(verdictOf(line.command))).map(({ command }) => command)

  it("has every `block` line blocked", () => expect(wrong("block", (verdict) => verdict !== "block")).toEqual([]))
  it("has no `ask` line allowed", () => expect(wrong("ask", (verdict) => verdict === "allow")).toEqual([]))
  it("has no `allow` line stopped", () => expect(wrong("allow", (verdict) => verdict !== "allow")).toEqual([]))
})
