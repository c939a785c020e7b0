import { describe, expect, it } from "vitest"
import { dotenvFormat, toSourceFile, yamlFormat } from "../../../src/domain/config/files/SourceFile.js"
import { parseJobs } from "../../../src/domain/cron/jobsFile.js"
import { asRead, resolveFrom, savedUnreadably } from "../../support/resolution.js"

const latin1 = savedUnreadably["Latin-1"]

describe.each(Object.entries(savedUnreadably))("a file in %s", (_, save) => {
  it.each([
    [yamlFormat, "# note\nterminal:\n  cwd: /café\n"],
    [dotenvFormat, "# note\nTERMINAL_ENV=docker\nA=café\n"],
    [dotenvFormat, "export TERMINAL_CWD=/café"]
  ])("is malformed, and the problem says to save it as UTF-8 (%#)", (format, text) => {
    expect(toSourceFile(format, "/file", asRead(save(text)))).toMatchObject({
      state: "malformed",
      problem: { file: "/file", line: expect.any(Number), message: expect.stringMatching(/Save .* as UTF-8/) }
    })
  })

  it("holds no jobs", () => {
    expect(parseJobs(save('[{"name": "é"}]')).left).toMatch(/line 1 .*save the file as UTF-8/)
  })
})

it.each([
  [yamlFormat, "# é\na: 1\nb: [x,\n  é]\n", 4],
  [yamlFormat, "# é\na: 1\né: 1\n", 3],
  [yamlFormat, "a: 1 # é\nb: '# é'\n", 2],
  [dotenvFormat, "# é\nA=1\nB=a#é\n", 3],
  [dotenvFormat, "# é\nTERMINAL_ENV\xa0=docker\n", 2]
])("the problem names the line of the key or value that does not decode (%#)", (format, text, line) => {
  const { problem, content } = toSourceFile(format, "/file", asRead(latin1(text)))
  expect(problem.line).toBe(line)
  expect(JSON.stringify([...content.entries])).not.toContain("\ufffd")
})

it("a bad byte in a comment harms nothing, and U+FFFD itself is a character like any other", () => {
  const files = { config: latin1("# é\nterminal:\n  backend: ssh # où\n"), env: latin1("# é\nA=1 # è\n") }
  const { settings, variable, problems, warnings } = resolveFrom(files)
  expect([settings["terminal.backend"], variable("A"), problems, warnings]).toEqual(["ssh", "1", [], []])
  expect(resolveFrom({ env: "A=\ufffd\n" }).variable("A")).toBe("\ufffd")
})
