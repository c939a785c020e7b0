import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { chained, emptyHead } from "../../../src/domain/audit/chain.js"
import { checkChain } from "../../../src/domain/audit/checkChain.js"
import { parseLines } from "../../../src/domain/audit/parseLines.js"
import { decision } from "../../support/audit.js"

const size = 12
const links = []
for (let id = 0; id < size; id++)
  links.push(chained(JSON.stringify(decision(id, { command: `é ,"seq":${id}` })), links.at(-1) ?? emptyHead))
const lines = links.map(({ line }) => line)
const head = { first: 1, seq: size, hash: links.at(-1).hash }

const check = (changed, text = changed.map((line) => `${line}\n`).join("")) => {
  const chain = checkChain(head)
  chain.read("log", text)
  return chain.finish()
}
const faults = (changed) => check(changed).faults.map(({ line, fault }) => [line, fault])
const index = fc.nat(size - 1)
const holds = (...property) => fc.assert(fc.property(...property), { seed: 20251225, numRuns: 400 })

it("a whole chain passes, also with a BOM, CRLF and blank lines, and its entries read as they were written", () => {
  for (const text of [lines.join("\n"), `\ufeff${lines.join("\r\n\r\n")}\r\n`]) {
    expect(check([], text)).toMatchObject({ faults: [], entries: size, last: { seq: size } })
    expect(parseLines(text).entries[3]).toEqual(decision(3, { command: 'é ,"seq":3' }))
  }
})

it("a change of any character names its line, and no other", () => {
  holds(index, fc.nat(), fc.constantFrom(...'0a"}'), (at, place, character) => {
    const cut = place % lines[at].length
    fc.pre(lines[at][cut] !== character)
    const edited = lines[at].slice(0, cut) + character + lines[at].slice(cut + 1)
    expect(faults(lines.with(at, edited))).toEqual([[at + 1, expect.stringMatching(/changed|added/)]])
  })
})

it("a line that is cut short, or hashed anew, is named", () => {
  holds(index, fc.integer({ min: 1, max: 400 }), (at, length) => {
    const forged = chained(JSON.stringify(decision("forged")), links[at - 1] ?? emptyHead).line
    for (const line of [lines[at].slice(0, length), forged])
      expect(faults(lines.with(at, line))).toEqual([[at + 1, "changed"]])
  })
})

it("removed lines are named, at either end too", () => {
  holds(index, fc.integer({ min: 1, max: size }), (at, count) => {
    expect(faults(lines.toSpliced(at, count))).toEqual([[at + 1, "removed"]])
  })
})

it("any other order is named at its first wrong line", () => {
  holds(fc.shuffledSubarray(lines, { minLength: size }), (shuffled) => {
    const wrong = shuffled.findIndex((line, at) => line !== lines[at])
    expect(faults(shuffled)[0]).toEqual(wrong === -1 ? undefined : [wrong + 1, "reordered"])
  })
})

it("an added line is named, even behind an unfinished one", () => {
  const entry = JSON.stringify(decision("forged"))
  holds(index, fc.constantFrom(entry, `{"time":"20${entry}`, lines[0], "text"), (at, line) => {
    expect(faults(lines.toSpliced(at + 1, 0, line))).toEqual([[at + 2, "added"]])
  })
})
