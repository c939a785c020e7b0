import { describe, expect, it } from "@effect/vitest"
import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { parse } from "yaml"
import { applyEdit } from "../../../src/domain/config/edit.js"
import { asRead, resolveFrom, savedAs } from "../../support/resolution.js"

const editBytes = (content, key, value) => Either.merge(applyEdit("/file", asRead(content), { key, value }))

const edit = (text, key, value) => {
  const result = editBytes(text, key, value)
  return result instanceof Error ? `refused: ${result.message}` : Buffer.from(result ?? text).toString()
}

describe("setting a key", () => {
  it.each([
    [undefined, "terminal.backend", "Docker", "terminal:\n  backend: docker\n"],
    ["# note", "terminal.timeout", "5", "# note\nterminal:\n  timeout: 5\n"],
    ["---\n", "a", "b", "---\na: b\n"],
    [
      "terminal:   # t\n    backend:   'local'   # why\n\n# end\n",
      "terminal.backend",
      "ssh",
      "terminal:   # t\n    backend:   ssh   # why\n\n# end\n"
    ],
    [
      "terminal:\n    cwd: /a # c\n\n# next\nb: 1",
      "terminal.timeout",
      "5",
      "terminal:\n    cwd: /a # c\n    timeout: 5\n\n# next\nb: 1"
    ],
    ["terminal: # empty\nb: 1\n", "terminal.timeout", "5", "terminal: # empty\n  timeout: 5\nb: 1\n"],
    ["terminal: null\n", "terminal.timeout", "5", "terminal:\n  timeout: 5\n"],
    ["terminal:\n  cwd: # unset\n", "terminal.cwd", "/a", "terminal:\n  cwd: /a # unset\n"],
    ["terminal: {cwd: /a}\n", "terminal.docker_env.A", "1", 'terminal: {cwd: /a, docker_env: {A: "1"}}\n'],
    ["terminal:\n  docker_env: {}\n", "terminal.docker_env.A", "b", "terminal:\n  docker_env: {A: b}\n"],
    [
      "terminal:\n  docker_volumes: # v\n  - /a:/b\n  - /c:/d\n  cwd: /\n",
      "terminal.docker_volumes",
      '["/e:/f"]',
      "terminal:\n  docker_volumes: [/e:/f] # v\n  cwd: /\n"
    ],
    ["a: |\n  one\n  two\nb: 1\n", "a", "x", "a: x\nb: 1\n"],
    ["a: |\n  one\n", "b", "x", "a: |\n  one\nb: x\n"],
    ["a: |+\n  one\n\n", "b", "x", "a: |+\n  one\n\nb: x\n"],
    ["a: |\n  one", "b", "x", "a: |\n  one\nb: x"],
    ["terminal:\n  cwd:\n", "terminal.timeout", "5", "terminal:\n  cwd:\n  timeout: 5\n"],
    [
      "base: &b {cwd: /a}\nterminal: *b\n",
      "terminal.timeout",
      "5",
      "base: &b {cwd: /a}\nterminal:\n  <<: *b\n  timeout: 5\n"
    ],
    ["Terminal.Backend: local\n", "terminal.backend", "ssh", "Terminal.Backend: ssh\n"],
    ["terminal:\n  env_type: local\n", "terminal.backend", "ssh", "terminal:\n  env_type: local\n  backend: ssh\n"],
    ["model: one # m\n", "model.default", "two", "model: two # m\n"],
    ["model: one\n", "model.provider", "custom", "model:\n  default: one\n  provider: custom\n"],
    ["", "display.compact", "no", "display:\n  compact: no\n"],
    ["", "approvals.mode", "off", 'approvals:\n  mode: "off"\n'],
    ["", "terminal.docker_network", "no", "terminal:\n  docker_network: false\n"],
    ["", "terminal.timeout", "${T}", 'terminal:\n  timeout: "${T}"\n'],
    [
      "id: 1484510452825456722\n",
      "channel",
      "1484510452825456723",
      "id: 1484510452825456722\nchannel: 1484510452825456723\n"
    ],
    ["", "version", "1.10", 'version: "1.10"\n'],
    ["# c\nexport A=1 # why\nB=2", "A", "x y", "# c\nexport A='x y' # why\nB=2"],
    ["B=2", "A", "1", "B=2\nA=1\n"]
  ])("in %j, %s = %j changes only that", (before, key, value, after) => {
    expect(edit(before, key, value)).toBe(after)
  })

  it.each(Object.keys(savedAs))("keeps a file saved as %s in that form", (form) => {
    const edited = editBytes(savedAs[form]("# café\nterminal:\n  cwd: /a\n"), "terminal.timeout", "5")
    expect(Buffer.from(edited)).toEqual(savedAs[form]("# café\nterminal:\n  cwd: /a\n  timeout: 5\n"))
  })

  it.each([
    ["# \xe9t\xe9\na: 1 # \xff\xfe \xc3\xa9\xe8\n", "a", "a: 1", 'a: "\xe2\x82\xac"'],
    ["\xef\xbb\xbf# \xe9\r\nA_KEY=1 # \xe8\r\n", "A_KEY", "=1", "='\xe2\x82\xac'"]
  ])("keeps the bytes of comments that are not UTF-8 in %j", (before, key, old, written) => {
    const edited = editBytes(Buffer.from(before, "latin1"), key, "€")
    expect(Buffer.from(edited).toString("latin1")).toBe(before.replace(old, written))
  })

  it.each([
    ["", "terminal.timeout", "soon", /must be a number/],
    ["", "terminal.timeout", "", /must be a number/],
    ["", "terminal.backend", "dokcer", /Did you mean 'docker'/],
    ["", "terminal.docker_volumes", "/a:/b", /must be a list/],
    ["", "terminal.timeout.x", "1", /must be a number/],
    ["", "terminal", "docker", /is a section/],
    ["", "a..b", "1", /is not a key/],
    ["", "HERMES_HOME", "/x", /cannot set HERMES_HOME/],
    ["a: [1\n", "b", "1", /\/file:1: /],
    ["a: 1\n", "a.b", "1", /without touching another key/],
    ["a: {b: 1}\n", "a", "1", /holds other keys/],
    ["a: &n 1\nb: *n\n", "a", "2", /without touching another key/],
    [Buffer.from("a: 1\nb: é\n", "latin1"), "a", "2", /\/file:2: .*Save the file as UTF-8/],
    [Buffer.from("A=1\nB=é\n", "latin1"), "A_KEY", "2", /\/file:2: .*Save the file as UTF-8/],
    [Buffer.from("A=1\n", "utf16le"), "A_KEY", "2", /\/file:1: .*Save the file as UTF-8/],
    [Buffer.from("a: 1 # é\nb: 2 # è\n", "latin1"), "a", undefined, /\/file:1: .*could lose.*UTF-8/],
    [Buffer.from("a: 1 # é\n", "latin1"), "a", "\ufffd", /could lose/],
    [Buffer.from("\ufeffa: 1 # \ud800\n", "utf16le"), "a", "2", /could lose/]
  ])("in %j, %s = %j is refused", (before, key, value, message) => {
    expect(edit(before, key, value)).toMatch(new RegExp(`^refused: .*${message.source}`))
  })

  const anyText = fc.oneof(
    fc.constantFrom(
      "0755",
      "1.10",
      "8080:22",
      "yes",
      "null",
      "~",
      "1e3",
      "0x1F",
      "2026-01-01",
      "a: b",
      "#x",
      "*a",
      "- a",
      " a ",
      "=",
      "<<",
      "a,b",
      "a]"
    ),
    fc.fullUnicodeString().filter((text) => !/\0|\$\{/.test(text))
  )

  it.prop(
    "any text comes back the same, for us and for a YAML 1.1 reader",
    [anyText, fc.constantFrom("", "terminal: {cwd: /}")],
    ([text, before]) => {
      const config = edit(before, "terminal.docker_env.A", text)
      expect(resolveFrom({ config }).settings["terminal.docker_env"].A).toBe(text)
      expect(parse(config, { version: "1.1" }).terminal.docker_env.A).toBe(text)
    }
  )

  it.prop(
    "any text comes back the same from a .env",
    [fc.oneof(anyText, fc.stringOf(fc.constantFrom(..."a'\"\\#\n ")))],
    ([text]) => {
      const { variable } = resolveFrom({ env: edit("A=old # note\nB=kept\n", "A", text) })
      expect([variable("A"), variable("B")]).toEqual([text, "kept"])
    }
  )
})

describe("removing a key", () => {
  it.each([
    ["terminal:\n  # why\n  cwd: /a # here\n  timeout: 5\n", "terminal.cwd", "terminal:\n  # why\n  timeout: 5\n"],
    ["terminal:\n  docker_volumes:\n    - /a:/b\nb: 1\n", "terminal.docker_volumes", "terminal:\nb: 1\n"],
    ["terminal: {cwd: /a, timeout: 5}\n", "terminal.cwd", "terminal: {timeout: 5}\n"],
    ["model: one\nb: 1\n", "model.default", "b: 1\n"],
    ["b: 1\n", "terminal.cwd", "b: 1\n"],
    ["A=1\nB=2\nexport A=3\n", "A", "B=2\n"]
  ])("in %j, %s goes and nothing else", (before, key, after) => {
    expect(edit(before, key, undefined)).toBe(after)
  })

  it("is refused when the value comes through an anchor", () => {
    expect(edit("base: &b {cwd: /a}\nterminal: *b\n", "terminal.cwd", undefined)).toMatch(/^refused: /)
  })
})
