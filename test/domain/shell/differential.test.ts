/** Harmless generated scripts run under real bash. Their whole PATH is recording stubs and a few real launchers. */

import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { analyse } from "../../../src/domain/approvals/analyse.js"
import { isExact } from "../../../src/domain/text/marks.js"
import { around } from "../../support/judge.js"
import { cases } from "../../support/size.js"
import { makeWorld } from "../../support/world.js"

const stubs = ["sa", "sb", "sc", "sd"]
const real = ["bash", "sh", "env", "xargs", "find", "nice", "timeout", "nohup", "stdbuf", "cat"]

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`
const filled = (templates, ...parts) =>
  fc
    .tuple(fc.constantFrom(...templates), ...parts)
    .map(([template, ...values]) =>
      template.replace(/[§¶](\d)/g, (place, index) => (place[0] === "¶" ? quoted(values[index]) : values[index]))
    )

const stub = fc.constantFrom(...stubs)
const variable = fc.constantFrom("x", "y")

const name = fc.oneof(
  { weight: 5, arbitrary: stub },
  {
    weight: 3,
    arbitrary: filled(
      ["$§0", '"$§0"', "${§0:-sc}", "${§0/a/b}", "${§0%?}d", "${z[1]}", '"${z[@]}"', "$1", '"$@"', "f", "g"],
      variable
    )
  },
  {
    weight: 2,
    arbitrary: filled(
      ["\\§0", '"§0"', "s''a", "$'s\\x62'", "s{c,d}", "$(echo §0)", "`printf %s §0`", "$(says §0)", "${§1:+§0}"],
      stub,
      variable
    )
  }
)

const argument = filled(
  ["", "a", "'a b'", '"$§0"', "$§0", "{1..2}", "a\\ b", '"a$§0"b', "~", "''", '"$*"', "${§0:1}"],
  variable
)

const { script } = fc.letrec((tie) => ({
  simple: fc.oneof(
    { weight: 4, arbitrary: filled(["§0 §1 §2"], name, argument, argument) },
    {
      weight: 1,
      arbitrary: filled(
        [
          "env A=1 §0 §1",
          "nice -n 1 §0 §1",
          "timeout 5 §0 §1",
          "command §0 §1",
          "env -S '§2 \\_a' §1",
          "stdbuf -oL §0",
          "echo §2 sb | xargs -n1 env",
          "echo §1 | xargs §0",
          "find . -maxdepth 0 -exec §0 §1 \\;",
          "echo §2 | xargs -I{} sh -c '{} a'"
        ],
        name,
        argument,
        stub
      )
    },
    {
      weight: 4,
      arbitrary: filled(
        [
          "§0=§1",
          "§0=§1",
          "export §0=§1",
          "export §0",
          "§0='§1 a'",
          "§0=$§2",
          "unset §0",
          "§0+=",
          "z=(§1 sd)",
          "set -- §1 sb",
          "shift",
          "read §0 <<< §1",
          "printf -v §0 %s §1",
          ": ${§0:=§1}",
          "local §0=§1",
          "declare §0=§1",
          "readonly §0",
          "§0=§1 eval '$§2'",
          "§0=§1 bash -c '$§2 sa'",
          "§0=§1 f",
          "IFS=a",
          "unset -f f"
        ],
        variable,
        stub,
        variable
      )
    },
    {
      weight: 1,
      arbitrary: fc.constantFrom("true", "false", '[ -n "$x" ]', '[ -z "$y" ]', "return", "break", "continue", "exit")
    }
  ),
  script: fc.oneof(
    { maxDepth: 4, depthSize: "xlarge" },
    tie("simple"),
    filled(["§0\n§1", "§0\n§1\n§2"], tie("script"), tie("script"), tie("simple")),
    filled(["§0\n§1\n§2"], tie("simple"), tie("script"), tie("simple")),
    filled(["§0 && §1", "§0 || §1", "§0 && §1 || §2", "§0 | §1", "! §0"], tie("simple"), tie("simple"), tie("simple")),
    filled(
      [
        "(\n§0\n)",
        "{\n§0\n}",
        "{\n§0\n} < missing",
        "if §1; then\n§0\nfi",
        "if §1; then :; else\n§0\nfi",
        "for x in sa sb; do\n§0\ndone",
        "for y in $(says sc sd); do\n§0\ndone",
        "for i in $(says 1 2 3); do\n§0\ndone",
        "case $x in sa) §1;; *)\n§0\n;; esac",
        "f() {\n§0\n}",
        "f() {\n§0\n}; f sc",
        "g() {\n§0\n}; g sb sd",
        "x=$(\n§0\n)",
        ': "$(\n§0\n)"',
        "eval ¶0",
        "bash -c ¶0 _ sd",
        "sh -c ¶0",
        "bash <<< ¶0",
        "printf %s ¶0 | bash",
        "trap ¶0 EXIT",
        "printf %s ¶0 > s.sh; . ./s.sh",
        "{\n§0\n} & wait"
      ],
      tie("script"),
      tie("simple")
    )
  )
}))

it("every command that bash runs was found, with its arguments, or the verdict is not allow", async () => {
  const world = makeWorld()
  const [bin, log] = [world.path("bin"), world.path("log")]
  for (const each of stubs)
    world.write(`bin/${each}`, `#!/bin/sh\nprintf '%s\\n' "$(printf '%s|' ${each} "$@")" >> ${log}\n`)
  // Its output is one that the analysis cannot know.
  world.write("bin/says", '#!/bin/sh\necho "$@"\n')
  for (const each of [...stubs, "says"]) fs.chmodSync(`${bin}/${each}`, 0o755)
  for (const each of real) fs.symlinkSync(execFileSync("which", [each], { encoding: "utf8" }).trim(), `${bin}/${each}`)
  const env = { PATH: bin, HOME: world.path("home"), x: "sa", y: "sb" }
  const surroundings = {
    ...around,
    cwd: world.path("project"),
    home: env.HOME,
    variables: new Map(Object.entries(env))
  }
  let checked = 0

  await fc.assert(
    fc.asyncProperty(script, async (text) => {
      const { findings, calls } = analyse(text, surroundings)
      if (findings.length > 0) return
      fs.writeFileSync(log, "")
      // FUNCNEST ends a function that calls itself.
      const bash = spawn(`${bin}/bash`, ["-c", text], {
        cwd: surroundings.cwd,
        env: { ...env, FUNCNEST: "4" },
        stdio: "ignore",
        timeout: 5000
      })
      await once(bash, "close")
      for (const ran of fs.readFileSync(log, "utf8").split("\n").filter(Boolean)) {
        const same = calls.filter(({ program }) => ran.startsWith(`${program}|`))
        // A plain sh leaves braces as they are.
        const isFound = same.some(
          ({ program, args }) =>
            !args.every(isExact) || ran.includes("{1..2}") || `${[program, ...args].join("|")}|` === ran
        )
        expect(isFound, `${ran} in:\n${text}`).toBe(true)
        checked++
      }
    }),
    { numRuns: cases(1000) }
  )
  // A verdict that never allows would pass the property too.
  expect(checked).toBeGreaterThan(0.3 * cases(1000))
}, 900_000)
