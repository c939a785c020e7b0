import { setImmediate } from "node:timers/promises"
import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import { hostile } from "../../../bench/hostileCommands.js"
import { rules } from "../../../src/domain/approvals/ruleBook.js"
import { judgeWith } from "../../support/judge.js"
import { cases, sized } from "../../support/size.js"

const judge = judgeWith({ config: { approvals: { deny: ["*x*y*z"] }, command_allowlist: ["a *", "/b/*"] } })

const holdsUp = (command) => {
  const { verdict, concerns } = judge(command)
  expect(verdict === "allow" || concerns.length > 0).toBe(true)
  for (const { start, end } of concerns) expect(start >= 0 && start <= end && end <= command.length).toBe(true)
}

const examples = rules.flatMap(({ match, noMatch }) => [...match, ...noMatch])
const syntax =
  String.raw`' " \ $ $( ) ( ${"${"} } { [ ] [[ ]] (( )) ${"`"} ; ;; & && | < > << <<< <( # = * ? ! ~ , .. % : - -- -c if then fi do done for in case esac while function eval a=( @( $' \u \x __proto__ constructor`.split(
    " "
  )
const token = fc.oneof(
  fc.constantFrom(...syntax, "\n", " ", " ", "\t", "\0", "\uffff", "\ufdd7", "\ud800"),
  fc.constantFrom(...examples.flatMap((example) => example.split(" ")).map((word) => `${word} `))
)
const often = { fastCheck: { numRuns: cases(4000) } }

describe("the analysis never throws or hangs", () => {
  it.prop("on any text", [fc.string({ unit: "binary", maxLength: 60 })], ([text]) => holdsUp(text))

  it.prop(
    "on a soup of shell tokens",
    [fc.array(token, { maxLength: 30, size: "max" })],
    ([tokens]) => holdsUp(tokens.join("")),
    often
  )

  it.prop(
    "on a damaged command",
    [fc.constantFrom(...examples), fc.array(fc.tuple(fc.nat(80), fc.nat(6), token), { maxLength: 4 })],
    ([example, edits]) =>
      holdsUp(edits.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), example)),
    often
  )

  // `npm run bench` times these at 1 MiB.
  it.each(Object.entries(hostile))("on many KiB of %s", async (_, make) => {
    holdsUp(make(sized(32, 96) * 1024))
    // The test runner needs a turn between tests that never wait.
    await setImmediate()
  })
})
