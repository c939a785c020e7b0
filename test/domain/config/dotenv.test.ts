import { execFileSync, spawnSync } from "node:child_process"
import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { setInDotenv } from "../../../src/domain/config/files/editDotenv.js"
import { resolveFrom, savedAs } from "../../support/resolution.js"

describe("a .env file", () => {
  it.each(Object.keys(savedAs))("loads its first key when saved as %s", (form) => {
    const { settings, variable, warnings } = resolveFrom({ env: savedAs[form]('TERMINAL_ENV=ssh\nA="café"\nB=last\n') })
    expect([settings["terminal.backend"], variable("A"), variable("B"), warnings]).toEqual(["ssh", "café", "last", []])
  })

  it.each([
    ["export A=1", "1"],
    ["  A = 1  ", "1"],
    ["A=1 # comment", "1"],
    ["A=a#b", "a#b"],
    ["A=#b", "#b"],
    ["A= # comment", ""],
    ["A=a=b c", "a=b c"],
    ['A="a # b" # comment', "a # b"],
    ['A="a\\n\\"b\\" \\\\ \\d"', 'a\n"b" \\ \\d'],
    ["A='a\\n $B ${B}'", "a\\n $B ${B}"],
    ['A="two\nlines"', "two\nlines"],
    ["A=it's", "it's"],
    ["A='it'\\''s ${B}'", "it's ${B}"],
    ["A=1\nA=2", "2"],
    ["B=1\nA=${B}-${env:B}-${C:-fallback}-${C}", "1-1-fallback-${C}"],
    ["A", undefined],
    ["# A=1", undefined]
  ])("reads %j", (env, expected) => {
    const { variable, warnings } = resolveFrom({ env })
    expect([variable("A"), warnings]).toEqual([expected, []])
  })

  it("skips a broken line with a warning that does not quote it, and loads the rest", () => {
    const { variable, warnings, problems } = resolveFrom({ env: "A=1\nMY_TOKEN hunter2\nB='hunter2\nC=3\n" })
    expect([variable("A"), variable("C"), problems]).toEqual(["1", "3", []])
    expect(warnings).toEqual([
      expect.stringMatching(/^\/profile\/\.env:2: /),
      expect.stringMatching(/^\/profile\/\.env:3: a quote/)
    ])
    expect(warnings.join()).not.toContain("hunter2")
  })

  it.each([
    'TERMINAL_ENV="docker',
    "TERMINAL_ENV docker",
    "TERMINAL_ENV: docker",
    "TERMINAL_DOCKER_VOLUMES=[oops",
    "TERMINAL_ENV=dokcer"
  ])("makes the policy unavailable for %j, where skipping could mean the host", (line) =>
    expect(resolveFrom({ env: `A=1\n${line}\n` }).unavailable).toMatchObject({ file: "/profile/.env", line: 2 })
  )

  it("takes lists and maps as JSON, and a setting's variable in any case", () => {
    const { settings } = resolveFrom({
      env: `TERMINAL_DOCKER_VOLUMES=["/a:/b"]\nTERMINAL_DOCKER_ENV='{"A": 1}'\nterminal_env=Docker\nTERMINAL_TIMEOUT=`
    })
    expect(settings).toMatchObject({
      "terminal.docker_volumes": ["/a:/b"],
      "terminal.docker_env": { A: "1" },
      "terminal.backend": "docker",
      "terminal.timeout": 180
    })
  })

  it("warns of a misspelt setting, and of a variable that no file may set", () => {
    const { warnings, variable } = resolveFrom({
      env: "TERMINAL_BACKEND=docker\nTERMINAL_TIMEOTU=1\nHERMES_MANAGED_DIR=/mine\nTERMINAL_EMULATOR=x"
    })
    expect(warnings.join("\n")).toMatch(
      /\.env:3: a \.env file cannot set HERMES_MANAGED_DIR.*Did you mean 'TERMINAL_ENV'.*Did you mean 'TERMINAL_TIMEOUT'\?$/s
    )
    expect(variable("HERMES_MANAGED_DIR")).toBeUndefined()
  })

  it("stays small when its values double each other", () => {
    const env = `V0=${"x".repeat(100)}\n${Array.from({ length: 60 }, (_, n) => `V${n + 1}=\${V${n}}\${V${n}}`).join("\n")}`
    expect(resolveFrom({ env }).variable("V60").length).toBeLessThan(4 * 2 ** 20)
  })
})

describe("a value that is written to a .env file", () => {
  const anyValue = fc.array(fc.constantFrom(..."'\"\\$`~=#!{} \nané"), { maxLength: 6 }).map((each) => each.join(""))
  const samples = ["Sam's", "pa$$word", "Sam's $5", "C:\\dir\\", "\\\\host\\share", "~/x", "a:~", "two\nlines"]
  const values = [...samples, ...fc.sample(anyValue, 400)]
  const fileOf = (list) => list.reduce((text, value, at) => setInDotenv(text, `V${at}`, value), "")

  it("is read back, with a carriage return too", () => {
    const all = [...values, "a\r\nb", "$a\r"]
    const { variable, warnings } = resolveFrom({ env: fileOf(all) })
    expect([all.map((_, at) => variable(`V${at}`) ?? ""), warnings]).toEqual([all, []])
  })

  it.each(["sh", "bash"])("is the same in %s", (shell) => {
    const input = `${fileOf(values)}printf '%s\\0' ${values.map((_, at) => `"$V${at}"`).join(" ")}`
    expect(execFileSync(shell, { input, encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(values)
  })

  const python = ["python3", "/usr/bin/python3"].find((each) => spawnSync(each, ["-c", "import dotenv"]).status === 0)
  const isSkipped = python === undefined && !process.env.HERMES_TEST_REQUIRE_SERVERS
  it.skipIf(isSkipped)("is the same in python-dotenv, wherever a shared form exists", () => {
    const shared = values.filter((value) => !/\\$/.test(value) && !(/[$`]/.test(value) && /'|\\\\/.test(value)))
    const script =
      "import dotenv, json, sys; print(json.dumps(dotenv.dotenv_values(stream=sys.stdin, interpolate=False)))"
    const read = execFileSync(python, ["-X", "utf8", "-c", script], { input: fileOf(shared) })
    expect(Object.values(JSON.parse(read))).toEqual(shared)
  })
})
