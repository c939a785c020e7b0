import { expect, it } from "vitest"
import { isShortened, shorten } from "../../../src/domain/audit/shorten.js"
import { visible } from "../../../src/domain/text/visible.js"

it("only a text of over 8,000 characters is shortened, and it keeps both ends", () => {
  expect(shorten("x".repeat(8000))).toBe("x".repeat(8000))
  const short = shorten(`head${"x".repeat(9992)}tail`)
  expect(short).toMatch(/^headx{3996}\[\.\.\. 2000 characters omitted \.\.\.\]x{3996}tail$/)
  expect([isShortened(short), isShortened("echo ...")]).toEqual([true, false])
})

it("shortening splits no character", () => {
  expect(shorten(`a${"😀".repeat(5000)}a`).isWellFormed()).toBe(true)
})

it("what cannot be seen is escaped, in a way that JSON reads back", () => {
  const text = "a\x1b\r\n\t\x7f\x9b\u00a0\u200b\u202e\u2028\u3164\u{e0041} é日😀"
  expect(visible(text)).toBe(
    "a\\u001b\\u000d\\n\\t\\u007f\\u009b\\u00a0\\u200b\\u202e\\u2028\\u3164\\udb40\\udc41 é日😀"
  )
  expect(JSON.parse(visible(JSON.stringify(text)))).toBe(text)
})
