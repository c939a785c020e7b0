import { execFileSync } from "node:child_process"
import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { expandBraces } from "../../../src/domain/shell/walk/braces.js"

const { word } = fc.letrec((tie) => ({
  word: fc
    .array(fc.oneof({ maxDepth: 2 }, fc.constantFrom("a", "b", "{1..3}", "{c..a}", "{x}"), tie("group")), {
      minLength: 1,
      maxLength: 3
    })
    .map((parts) => parts.join("")),
  group: fc.array(tie("word"), { minLength: 2, maxLength: 3 }).map((items) => `{${items.join(",")}}`)
}))

it("braces give the first words that bash gives, whatever the limit", () => {
  const words = fc.sample(word, 300).filter((text) => text.length < 70)
  const printed = execFileSync("bash", {
    input: words.map((text) => `echo ${text}\n`).join(""),
    encoding: "utf8",
    maxBuffer: 1e8
  })
  for (const [at, line] of printed.trimEnd().split("\n").entries())
    for (const limit of [1, 2, 5, 17, 10_000])
      expect(expandBraces({ text: words[at] }, limit, () => {}) ?? [words[at]], words[at]).toEqual(
        line.split(" ").slice(0, limit)
      )
})
