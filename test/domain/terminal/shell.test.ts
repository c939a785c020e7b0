import { execFileSync } from "node:child_process"
import { describe, expect, it } from "@effect/vitest"
import * as fc from "effect/FastCheck"
import { refusalOf } from "../../../src/domain/terminal/Command.js"
import { headAndTail } from "../../../src/domain/terminal/forModel.js"
import { JobLog } from "../../../src/domain/terminal/JobLog.js"
import { OutputWindow } from "../../../src/domain/terminal/OutputWindow.js"
import { mayChangeState, parseState } from "../../../src/domain/terminal/ShellState.js"
import { fromBytes, joinArgv, quote } from "../../../src/domain/text/shellWords.js"

const bash = (script, env = {}) =>
  execFileSync("bash", ["--norc", "-c", script], { env: { PATH: process.env.PATH, ...env }, cwd: "/" })
const anyBytes = fc
  .array(fc.oneof(fc.integer({ min: 1, max: 255 }), fc.constantFrom(10, 34, 36, 39, 92, 96)))
  .map((bytes) => Buffer.from(bytes))
const few = { fastCheck: { numRuns: 60 } }

describe("quoting, against real bash", () => {
  it.prop(
    "any bytes survive a quote, an export and a report",
    [anyBytes, fc.constantFrom("C", "C.UTF-8")],
    ([bytes, LANG]) => {
      const text = fromBytes(bytes.toString("latin1"))
      expect(bash(`printf %s ${quote(text)}`, { LANG })).toEqual(bytes)
      expect(
        parseState(bash(`export A=${quote(text)}; export -p; echo cwd /`, { LANG }).toString("latin1")).exports.get("A")
      ).toBe(text)
    },
    few
  )

  it.prop(
    "an argv arrives word for word",
    [
      fc.array(
        fc.fullUnicodeString().filter((word) => !word.includes("\0")),
        { minLength: 1 }
      )
    ],
    ([words]) => {
      expect(
        bash(joinArgv(["printf", "%s\\0", ...words]))
          .toString()
          .split("\0")
          .slice(0, -1)
      ).toEqual(words)
    },
    few
  )
})

describe("a state report", () => {
  it("carries no option, array, integer special or name that is code", () => {
    const report = `declare -x A="1"\ndeclare -x UNSET\ndeclare -ax LIST=([0]="a")\ndeclare -rx SHELLOPTS="errexit"\ndeclare -ix OPTIND="a[$(b)]"\ndeclare -x 'a;b=1'\ncwd /a\\ b`
    expect(parseState(report)).toEqual({ cwd: "/a b", exports: new Map([["A", "1"]]) })
  })

  it("is skipped only for text with no way to change the state", () => {
    const plain = ["true", "git status | head -3", "ls -la /tmp && make -j2 >log 2>&1", `grep --color=never "a b" 'c'`]
    expect(plain.filter(mayChangeState)).toEqual([])
    const changing = [
      "cd /",
      "ls;cd /",
      "time cd /",
      ". ./env",
      "A=1",
      "c\\d /",
      "'cd' /",
      `c"d"'' /`,
      "ls -a;A+='-b'",
      "c{d,} /",
      "c? /",
      "$go",
      "((a++))",
      "read PATH",
      ": {PATH}>f",
      "! cd /",
      "<&-cd /",
      "2>& -PATH=/bin"
    ]
    expect(changing.filter(mayChangeState)).toEqual(changing)
  })

  it("knows every builtin of this bash", () => {
    const stateless = `: [ bg break caller compopt continue dirs disown echo exit false fg hash help history kill logout pwd return shift suspend test times true type ulimit umask unalias`
    expect(
      bash("compgen -b")
        .toString()
        .split("\n")
        .filter((name) => name !== "" && !mayChangeState(name) && !stateless.split(" ").includes(name))
    ).toEqual([])
  })
})

describe("limits", () => {
  it("refuses a command over 1 MiB, or with a NUL", () => {
    expect(["a".repeat(2 ** 20), "é".repeat(2 ** 19 + 1), "a\0"].map((command) => refusalOf(command)?.reason)).toEqual([
      undefined,
      expect.stringContaining("1 MiB"),
      expect.stringContaining("NUL")
    ])
  })

  it.prop(
    "keeps the head and the tail of long output, in whole characters",
    [fc.integer({ min: 1, max: 40 }), fc.nat(60)],
    ([size, count]) => {
      const bytes = Buffer.from("€".repeat(count))
      const window = new OutputWindow(50)
      for (let at = 0; at < bytes.length; at += size) window.add(bytes.subarray(at, at + size))
      expect(window.text()).toBe(
        bytes.length <= 50
          ? "€".repeat(count)
          : `${"€".repeat(8)}\n[… ${bytes.length - 50} bytes left out …]\n${"€".repeat(8)}`
      )
    }
  )
})

describe("a cut never goes through a terminal escape", () => {
  const escapes = ["\x1b[38;5;196m", "\x1b]8;;https://example.com/é\x1b\\", "\x1b]0;title\x07", "\x1b(B"]
  const unit = `${escapes.join("x")}x`
  const stripped = (text) => escapes.reduce((rest, each) => rest.replaceAll(each, ""), text)
  const shortened = /^x*\n\[… [^\n]* …\]\nx*$/

  it("in shortened output, wherever the cuts fall", () => {
    for (let shift = 0; shift < unit.length; shift++) {
      const window = new OutputWindow(2 * (100 + shift))
      for (const byte of Buffer.from(unit.repeat(shift % 2 ? 8 : 100))) window.add(Uint8Array.of(byte))
      expect(stripped(window.text())).toMatch(shortened)
      expect(stripped(headAndTail("x".repeat(shift) + unit.repeat(1000) + "x".repeat(shift)))).toMatch(shortened)
    }
  })

  it("between two reads of a job's output", () => {
    const log = new JobLog(1000)
    const reads = Array.from(Buffer.from(unit), (byte) => {
      log.add(Uint8Array.of(byte))
      return log.take()
    })
    expect(reads.filter(Boolean)).toEqual(escapes.flatMap((each) => [each, "x"]))
  })
})
