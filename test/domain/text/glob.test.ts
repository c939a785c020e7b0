import { expect, it } from "vitest"
import { globMatcher } from "../../../src/domain/text/glob.js"
import { asGlob } from "../../../src/domain/text/marks.js"

it.each([
  ["ab", "ab", "a abc cab abab AB"],
  ["a?c", "abc a?c", "ac abbc"],
  ["ab*ba", "abba ab-ba", "aba"],
  ["a**b*c", "abc a-b-c abcbc", "acb abc-"],
  ["*ab*ab*", "abab -ab-ab-", "ab"],
  ["a*bc*c", "abcc", "abc"],
  ["[ab]", "a b", "c S ab"],
  ["[b-d]", "b c d", "a e -"],
  ["[b-b]", "b", "a"],
  ["[d-bx]", "x", "b c d S"],
  ["[!b-d]", "a e", "b c d"],
  ["[^b]", "a ^", "b"],
  ["[]\\^-]", "] \\ ^ -", "a"],
  ["[[]a]", "[a]", "a"],
  ["a[]", "a[]", "a"],
  ["[a", "[a", "a"],
  ["[x[:digit:][:upper:]]y", "xy 1y Ay", "ay :y y"],
  ["[![:digit:]]", "a", "1"],
  ["[[:constructor:]]", "", "c f : S"]
])("%s matches %j, and not %j", (pattern, matching, others) => {
  const [yes, no] = [matching, others].map((texts) => texts.match(/\S+/g) ?? [])
  expect([...yes, ...no].filter(globMatcher(asGlob(pattern)))).toEqual(yes)
})

it.each(
  Object.entries({
    alnum: "5AZaz",
    alpha: "AZaz",
    ascii: "\0\t\n !5:AZ_az~",
    blank: "\t ",
    cntrl: "\0\t\n",
    digit: "5",
    graph: "!5:AZ_az~",
    lower: "az",
    print: " !5:AZ_az~",
    punct: "!:_~",
    space: "\t\n ",
    upper: "AZ",
    word: "5AZ_az",
    xdigit: "5Aa"
  })
)("the class %s holds %j", (name, members) => {
  expect([..."\0\t\n !5:AZ_az~€"].filter(globMatcher(asGlob(`[[:${name}:]]`))).join("")).toBe(members)
})
