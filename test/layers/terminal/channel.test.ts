/** The warm channel, beyond what the conformance suite asks of every backend. Processes are counted from the host. */

import { readFileSync, readlinkSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import { describe, expect, it } from "vitest"
import { reading } from "../../../src/domain/files/scripts.js"
import { endSession, runCommand } from "../../../src/index.js"
import { attempt } from "../../../src/layers/os/attempt.js"
import { openLocal } from "../../../src/layers/sandbox/local/BackendLocal.js"
import { startJob } from "../../../src/programs/terminal/jobs.js"
import { inputOf, pipeCommand, runAdmitted, unjudged } from "../../../src/programs/terminal/runCommand.js"
import { Backends } from "../../../src/services/sandbox/Backends.js"
import { editedShells, realBackends } from "../../support/backends.js"
import { isLong, sized } from "../../support/size.js"
import { eventually, makeWorld, sleeper } from "../../support/world.js"

// Bubblewrap carries the streams as the local backend does, and has tests of its own for what ends with it.
for (const { name, variables } of realBackends.filter((each) => each.name !== "bubblewrap")) {
  describe.skipIf(variables === undefined)(`the channel on ${name}`, () => {
    // What bash does is the same over any transport, so it is tried with the host's tools, and in a long run with BusyBox.
    const describeShell = name === "local" || (isLong && name === "docker") ? describe : () => {}
    const open = (config = "", options = undefined) => {
      const world = makeWorld(
        { "hermes/config.yaml": `terminal:\n  daemon_term_grace_seconds: 0.5\n${config}` },
        variables
      )
      const hermes = world.library(options)
      const out = async (command, options) => (await hermes.sh(command, options)).stdout
      const bytes = async (command, stdin) => {
        const got = { stdout: [], stderr: [] }
        const into = (stream) => (chunk) => Effect.sync(() => got[stream].push(chunk))
        await hermes.run(pipeCommand(command, { stdin, stdout: into("stdout"), stderr: into("stderr") }))
        return { stdout: Buffer.concat(got.stdout), stderr: Buffer.concat(got.stderr) }
      }
      /** A new directory in the sandbox, which the session enters. */
      const enterScratch = async () =>
        (await out(`cd "$(mktemp -d ${name === "docker" ? "/tmp" : world.path("project")}/dXXXXXX)" && pwd`)).trim()
      return { world, ...hermes, out, bytes, enterScratch }
    }

    describeShell("streams", () => {
      it("keeps stdout and stderr apart, adds nothing, and gives the exact status", async () => {
        const { sh } = open()
        expect(await sh("printf out; printf err >&2; exit 7")).toEqual({
          status: "ran",
          exitCode: 7,
          stdout: "out",
          stderr: "err",
          truncated: false,
          backend: name
        })
        const statuses = {
          "": 0,
          exit: 0,
          "exit # $A": 0,
          "exit 255": 255,
          "exit 125": 125,
          "sh -c 'kill -9 $$'": 137,
          "kill -TERM $$": 143,
          "kill -9 $$": 137
        }
        for (const [command, status] of Object.entries(statuses))
          expect((await sh(command)).exitCode, command).toBe(status)
        expect(await sh("no-such-program")).toMatchObject({
          exitCode: 127,
          stderr: expect.stringMatching(/^bash: (line 1: )?no-such-program: command not found\n$/)
        })
      })

      it("is exact whatever the output starts with", async () => {
        const { bytes } = open()
        const starts = [
          [0],
          [0, 0],
          [1],
          [1, 0x7f],
          [0x7f],
          [10],
          [32],
          [92, 10],
          [0xff],
          [0xc3],
          [0xf8],
          [0xf8, 0],
          [0xf8, 1, 0x7f, 10],
          [0xf8, 0xf8]
        ]
        for (const start of [
          ...starts,
          ...[35, 36, 37, 38].map((length) => [0xf8, ...Array(length).fill(65), 0, 66])
        ]) {
          const printf = `printf '${start.map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}'`
          expect(await bytes(`${printf}; ${printf} >&2; export A=$RANDOM`)).toEqual({
            stdout: Buffer.from(start),
            stderr: Buffer.from(start)
          })
        }
      })

      it("passes on a reply that starts or ends like a frame, while the command waits for the next request", async () => {
        const { run } = open()
        const replies = ["\xf8", "a\xf8", "\xf8b", "\xf8\xf8"]
        const printfs = replies.map((reply) => `printf '${reply.replaceAll("\xf8", "\\370")}'`)
        let got = ""
        const stdout = (chunk) => Effect.sync(() => (got += Buffer.from(chunk).toString("latin1")))
        const stdin = (async function* () {
          for (const at of replies.keys()) {
            await eventually(() => got === replies.slice(0, at + 1).join(""))
            yield Buffer.from("\n")
          }
        })()
        const outcome = await run(pipeCommand(`${printfs.join("; read; ")}; read; exit 200`, { stdin, stdout }))
        expect([outcome.exitCode, got]).toEqual([200, replies.join("")])

        // With no input, on either stream: only the reply's arrival ends these.
        for (const [printf, reply] of [
          [printfs[0], replies[0]],
          [`${printfs[2]} >&2`, replies[2]]
        ]) {
          got = ""
          const take = (chunk) =>
            Effect.andThen(stdout(chunk), () => (got === reply ? Effect.fail("seen") : Effect.void))
          expect(
            await run(
              Effect.flip(pipeCommand(`${printf}; sleep 20`, { stdout: take, stderr: take, timeoutSeconds: 10 }))
            )
          ).toBe("seen")
        }
      })

      it.runIf(name === "local")("keeps its pipes for the next command, but not one that a child holds", async () => {
        const { out } = open()
        const pipes = async (more = "") => (await out(`readlink /proc/self/fd/1 /proc/self/fd/2${more}`)).split("\n")
        const canLast = process.platform === "linux" && Number(await out("echo $BASH_VERSINFO")) > 4
        // On a busy machine a relay may answer too late to be kept.
        if (canLast) await eventually(async () => new Set([...(await pipes()), ...(await pipes())]).size === 3)
        const [held, next] = [await pipes("; sleep 5 >/dev/null &"), await pipes()]
        expect(next[1]).not.toBe(held[1])
      })

      // With almost no patience, the runner gives up on its relays at every possible moment.
      const patiences = name === "local" ? ["0.025", ".0003"] : ["0.025"]
      it.each(patiences)("gives each command of a mixed series its own output and status (%s s)", async (seconds) => {
        const backends = editedShells((script) => script.replaceAll("-t 0.025", `-t ${seconds}`))
        const { sh } = open("  timeout: 10\n", name === "local" ? { backends } : undefined)
        const kinds = [
          () => ["true", "", "", 0],
          () => ["false", "", "", 1],
          (n) => [`echo ${n}`, `${n}\n`, "", 0],
          (n) => [`echo ${n} >&2; exit 3`, "", `${n}\n`, 3],
          (n) => [`export N=${n}; echo $N; echo $N >&2`, `${n}\n`, `${n}\n`, 0],
          (n) => [`exec >&- 2>&-; exit ${n % 100}`, "", "", n % 100],
          (n) => [`echo ${n}; sleep 0.025 &`, `${n}\n`, "", 0],
          () => ["kill -9 $BASHPID $$", "", "", 137]
        ]
        for (let n = 0, seed = 1; n < sized(80, 800); n++) {
          seed = (seed * 48271) % 2147483647
          const [command, stdout, stderr, exitCode] = kinds[seed % kinds.length](n)
          expect(await sh(command), command).toMatchObject({ stdout, stderr, exitCode })
        }
      })

      it("never parts a write, and keeps the order of both streams when they are merged", async () => {
        const { run } = open()
        const chunks = []
        const stdout = (chunk) => Effect.sync(() => chunks.push(Buffer.from(chunk).toString()))
        await run(pipeCommand("echo building; echo warning >&2", { stdout, stderr: stdout }))
        expect(chunks.splice(0).sort()).toEqual(["building\n", "warning\n"])
        await run(pipeCommand("for n in 1 2 3; do echo $n; echo $n$n >&2; done; cd /usr # $$", { stdout }))
        await run(pipeCommand("pwd >&2", { stdout }))
        expect(chunks.join("")).toBe("1\n11\n2\n22\n3\n33\n/usr\n")
      })

      it("gives a reader that is slower than the timeout all the output of a command that was not", async () => {
        let bytes = 0
        const stdout = (chunk) =>
          Effect.andThen(Effect.sleep(bytes === 0 ? 1500 : 0), () => {
            bytes += chunk.length
          })
        const outcome = await open("  timeout: 1\n").run(pipeCommand("head -c 100000 /dev/zero; exit 3", { stdout }))
        expect([outcome.exitCode, bytes]).toEqual([3, 100_000])
      })

      it("keeps a file script's shell for the next, and never runs input that one left unread", async () => {
        const { run, out, enterScratch } = open()
        await enterScratch()
        const script = async (text, input) => {
          let printed = ""
          const stdout = (chunk) => Effect.sync(() => (printed += Buffer.from(chunk)))
          const streams = { stdin: inputOf(input), stdout, isFileScript: true }
          await run(runAdmitted(`${text}; echo " $PPID" # $$`, streams, unjudged))
          return printed.trim().split(" ")
        }
        const [first, shell] = await script(reading(3), "one")
        await sleep(200)
        expect([first, await script(reading(3), "two")]).toEqual(["one", ["two", shell]])
        for (const unread of ["touch marker\n", `${"x".repeat(16)}\ntouch marker\n`.repeat(3)]) {
          await script("true", unread.replaceAll("marker", `${(await out("pwd")).trim()}/marker`))
          await sleep(100)
          expect((await script(reading(4), "next"))[0]).toBe("next")
        }
        expect(await out("ls")).toBe("")
      })

      it("ends a file script that waits for its input, by SIGTERM", async () => {
        const chunks = []
        const stdout = (chunk) => Effect.sync(() => chunks.push(chunk))
        const streams = { stdin: inputOf(""), stdout, isFileScript: true, timeoutSeconds: 0.3 }
        const outcome = await open().run(runAdmitted("trap 'echo ended; exit' TERM; read", streams, unjudged))
        expect([outcome.status, String(Buffer.concat(chunks))]).toEqual(["timeout", "ended\n"])
      })

      it("passes on a job's last byte that could start a frame", async () => {
        const { run } = open()
        const chunks = []
        const output = (chunk) => Effect.sync(() => chunks.push(chunk))
        await run(startJob("printf 'a\\370'; sleep 20", { output }))
        await eventually(() => Buffer.concat(chunks).length === 2)
        expect(Buffer.concat(chunks).toString("latin1")).toBe("a\xf8")
      })

      it("ends a command whose input fails, before it can take the part for the whole", async () => {
        const { out, refusal, enterScratch } = open()
        await enterScratch()
        const stdin = (async function* () {
          yield Buffer.from("half")
          throw new Error("disk gone")
        })()
        expect(await refusal("cat >/dev/null && touch marker", { stdin })).toMatchObject({
          _tag: "InputFailed",
          reason: "disk gone"
        })
        expect(await out("ls")).toBe("")
      })
    })

    describeShell("state", () => {
      it("keeps the directory and the exports, and nothing else", async () => {
        const { sh, out, enterScratch } = open()
        const directory = await enterScratch()
        await sh(
          "export KEPT=1; plain=1; f() { :; }; alias ll=ls; trap 'echo trapped' INT EXIT; shopt -s nullglob; set -euf -o pipefail; export SHELLOPTS"
        )
        expect(
          await out(
            'echo "$PWD $KEPT [$plain]"; type f ll 2>/dev/null; trap -p INT; false | true; echo $? /no/such*; false; echo on'
          )
        ).toBe(`${directory} 1 []\n0 /no/such*\non\n`)
        await sh("unset KEPT; cd /")
        expect(await out("echo ${KEPT-gone}; cd -")).toBe(`gone\n${directory}\n`)
      })

      it("keeps any value and any directory name as text", async () => {
        const { sh, bytes, enterScratch } = open()
        const directory = await enterScratch()
        const odd = String.raw`$'a "b" \'c\' $(touch x) \x60touch y\x60 \\\n\t\001\177\303\251\377\370 '`
        await sh(`export ODD=${odd} LONG=$(printf '%090000d' 1); mkdir "$ODD" && cd "$ODD"`)
        const expected = (await bytes(`printf %s ${odd}`)).stdout
        expect((await bytes('printf %s "$ODD"')).stdout).toEqual(expected)
        expect((await bytes('printf %s "${PWD##*/}"')).stdout).toEqual(expected)
        expect((await sh(`echo \${#LONG}; find / ${directory} -maxdepth 1 -name '[xy]'`)).stdout).toBe("90000\n")
      })

      it("keeps them after `exit`, after `set -e` fails, and across commands with input", async () => {
        const { sh, out } = open()
        expect((await sh("cd /usr; export A=1; exit 3")).exitCode).toBe(3)
        expect((await sh("set -e; export B=2; false; export B=3")).exitCode).toBe(1)
        await sh("read -r C; export C", { stdin: "4\n" })
        await sh("export D=5 # $$")
        expect(await out("echo $PWD $A $B $C $D", { stdin: "" })).toBe("/usr 1 2 4 5\n")
      })

      it("is the same for a subshell that was forked ahead", async () => {
        const { sh, out, refusal, enterScratch } = open()
        const directory = await enterScratch()
        await sh(
          `echo 'echo sourced' >rc; mkdir in; cd in; export TMOUT=0.05 BASH_ENV=${directory}/rc POSIXLY_CORRECT=1`
        )
        const settle = async () => {
          for (let round = 0; round < 3; round++) await sh("true")
          await sleep(100)
        }
        for (const comment of ["", "# $$"]) {
          await settle()
          expect(await out(`echo $PWD $OLDPWD $TMOUT ${comment}`)).toBe(`${directory}/in ${directory} 0.05\n`)
        }
        await sh("rmdir ../in")
        expect(await refusal("true")).toMatchObject({ _tag: "DirectoryGone" })
      })

      it("enters a directory that was replaced after the subshell was forked", async () => {
        const { sh, out, enterScratch } = open()
        const directory = await enterScratch()
        await sh("mkdir in; cd in")
        for (let round = 0; round < 3; round++) await sh("true")
        await sh(`cd ${directory} && mv in old && mkdir in && touch in/new`, { session: "other" })
        expect(await out("ls")).toBe("new\n")
      })

      it("keeps the order of a session's commands when one that waits is interrupted", async () => {
        const { runtime, inside, sh, out, enterScratch } = open()
        const directory = await enterScratch()
        const start = (command) => runtime.runFork(inside(runCommand(command)))
        const first = sleeper()
        const running = start(`${first.command} & until [ -e go ]; do sleep 0.02; done; export ORDER=1`)
        await eventually(() => first.count() === 1)
        const waiting = start("export ORDER=${ORDER}2")
        await sleep(20)
        const last = start("export ORDER=${ORDER}3")
        await runtime.runPromise(Fiber.interrupt(waiting))
        await sh(`touch ${directory}/go`, { session: "other" })
        await runtime.runPromise(Fiber.joinAll([running, last]))
        expect(await out("echo $ORDER")).toBe("13\n")
      })

      it("runs a session's commands in order", async () => {
        const { run, out } = open()
        const steps = [1, 2, 3, 4, 5].map((step) => runCommand(`sleep 0.0${6 - step}; export ORDER=$ORDER'${step}'`))
        await run(Effect.all(steps, { concurrency: "unbounded" }))
        expect(await out("echo $ORDER")).toBe("12345\n")
      })

      it("fails unrun when the directory is gone, and goes on from the start", async () => {
        const { sh, out, refusal, enterScratch } = open()
        const start = await out("pwd")
        const directory = await enterScratch()
        await sh(`mkdir gone && cd gone && rmdir ../gone`)
        expect(await refusal(`touch ${directory}/marker`)).toMatchObject({
          _tag: "DirectoryGone",
          directory: `${directory}/gone`
        })
        expect(await out(`pwd; ls ${directory}`)).toBe(start)
      })
    })

    describeShell("commands that misbehave", () => {
      it.each([
        ["exec echo replaced", "replaced\n"],
        ["exec >&- 2>&- <&-", ""],
        ["exec >/dev/null 2>&1; echo lost", ""],
        ['for fd in {3..255}; do eval "exec $fd>&-"; done; echo closed', "closed\n"],
        ["exec 3>&1 4>&1 5>&1 6>&1 7>&1 8>&1 9>&1; echo many >&9", "many\n"],
        ["set -euxv; echo traced", "traced\n"],
        ["set -a; a=1; set -o posix; echo $a", "1\n"],
        ["printf() { :; }; export() { :; }; cd() { :; }; exit() { :; }; echo shadowed", "shadowed\n"],
        ["trap 'echo bye' EXIT; echo hi", "hi\nbye\n"],
        ["export PATH=/nowhere IFS=o LC_ALL=C TMOUT=1; echo odd", "odd\n"],
        ["sleep 0.01 & wait; echo waited", "waited\n"],
        ["break 9 2>/dev/null; continue 9 2>/dev/null; return 2>/dev/null; echo on", "on\n"],
        ['echo "[$!${!}]"; kill $! 2>/dev/null; echo on', "[]\non\n"],
        ["exec > >(cat) 2>&1; echo through", "through\n"],
        ["echo @(syntax|that|needs|extglob)", ""],
        ["cat <<END 2>/dev/null\nunended", "unended\n"]
      ])("survives %j", async (command, stdout) => {
        const { sh } = open()
        expect((await sh(command)).stdout).toBe(stdout)
        expect(await sh("echo next")).toMatchObject({ exitCode: 0, stdout: "next\n", stderr: "" })
      })

      it("treats an imitation of the framing as output, even with all that the command can know", async () => {
        const { bytes, out } = open()
        const imitation = `printf '\\370%sE%s000\\n\\370%sC%s\\n\\370%s' "$__hermes_mark" "\${__hermes_key:-0123456789abcdef}" "$__hermes_mark" "$__hermes_key" "$__hermes_mark"`
        const { stdout, stderr } = await bytes(
          `${imitation}; ${imitation} >&2; sleep 0.1; set >/dev/null; echo -n after; ${imitation} >&2`
        )
        expect(stdout.toString("latin1")).toMatch(/^\xf8\w{16}E0123456789abcdef000\n\xf8\w{16}C\n\xf8\w{16}after$/)
        expect(stderr).toEqual(Buffer.concat([stdout.subarray(0, -5), stdout.subarray(0, -5)]))
        expect(await out("set | tail -n 1 >/dev/null; declare -f; echo end")).toMatch(/end\n$/)
      })

      it("returns at once from a background child, whose later output enters no result and does not kill it", async () => {
        const { sh, out, enterScratch } = open()
        await enterScratch()
        const server =
          "until [ -e go ]; do sleep 0.02; done; while :; do echo late; echo late >&2; echo >>beats; sleep 0.01; done"
        expect(await out(`cd . && sh -c '${server}' &`)).toBe("")
        expect(await out(`echo started; setsid sh -c '${server}' & disown`)).toBe("started\n")
        expect(await out(`echo fed; sh -c '${server}' &`, { stdin: "" })).toBe("fed\n")
        expect(await sh("touch go; sleep 0.3; echo mine")).toMatchObject({ stdout: "mine\n", stderr: "" })
        expect(
          await out("rm beats; until [ $(cat beats 2>/dev/null | wc -l) -gt 20 ]; do sleep 0.02; done; echo alive")
        ).toBe("alive\n")
      })
    })

    describe("ending", () => {
      const tree = (sleep) =>
        `${sleep} & (setsid ${sleep} &); (env -i ${sleep} &); env -i setsid ${sleep} & (trap '' TERM; ${sleep}) & echo partial; ${sleep}`

      it.each([undefined, ""])("a timeout ends the whole tree and spares earlier jobs (input: %j)", async (stdin) => {
        const { sh, out } = open("  timeout: 1\n")
        const [earlier, doomed] = [sleeper(), sleeper()]
        await sh(`export KEPT=1; ${earlier.command} &`)
        const result = sh(tree(doomed.command), { stdin })
        await eventually(() => doomed.count() === 6)
        expect(await result).toMatchObject({ status: "timeout", exitCode: 124, stdout: "partial\n" })
        expect([doomed.count(), earlier.count(), await out("echo $KEPT")]).toEqual([0, 1, "1\n"])
      })

      it("a command gets SIGTERM and time to clean up first", async () => {
        const { sh } = open("  timeout: 0.5\n")
        expect(await sh("trap 'sleep 0.1; echo cleaned; exit' TERM; sleep 30 & wait")).toMatchObject({
          status: "timeout",
          stdout: "cleaned\n"
        })
      })

      it("an interruption ends the whole tree, and the session goes on", async () => {
        const { runtime, inside, out } = open()
        const doomed = sleeper()
        const fiber = runtime.runFork(inside(runCommand(tree(doomed.command))))
        await eventually(() => doomed.count() === 6)
        await runtime.runPromise(Fiber.interrupt(fiber))
        expect([doomed.count(), await out("echo on")]).toEqual([0, "on\n"])
      })

      it("a reader that fails ends the command, and one that stalls does not outlast the timeout", async () => {
        const { run, out } = open("  timeout: 1\n")
        const doomed = sleeper()
        const flood = (stdout) => pipeCommand(`${doomed.command} & yes`, { stdout, stderr: () => Effect.void })
        expect(await run(Effect.flip(flood(() => Effect.fail("full"))))).toBe("full")
        expect(await run(flood(() => Effect.never))).toMatchObject({ status: "timeout" })
        expect([doomed.count(), await out("echo on")]).toEqual([0, "on\n"])
      })

      it.each(["its end", "the layer's end"])(
        "at %s, a session's command is ended and the next one never starts",
        async (how) => {
          const { runtime, inside, run, world } = open()
          const doomed = sleeper()
          const start = (command) => runtime.runPromise(inside(Effect.flip(runCommand(command))))
          const commands = [start(doomed.command)]
          await eventually(() => doomed.count() === 1)
          commands.push(start(`touch ${world.path("marker")}`))
          await sleep(50)
          await (how === "its end" ? run(endSession("main")) : runtime.dispose())
          expect(await Promise.all(commands)).toMatchObject([{ _tag: "SessionEnded" }, { _tag: "SessionEnded" }])
          expect([doomed.count(), world.exists("marker")]).toEqual([0, false])
        }
      )

      it("a session's background processes end with it, and no other session's", async () => {
        const { sh, run } = open()
        const [mine, theirs] = [sleeper(), sleeper()]
        await sh(`${theirs.command} &`, { session: "other" })
        await sh(
          `${mine.command} & setsid ${mine.command} >/dev/null 2>&1 & env -i ${mine.command} & (trap '' TERM; ${mine.command}) &`
        )
        await sh(`setsid ${mine.command} &`, { stdin: "" })
        await eventually(() => mine.count() === 5)
        await run(endSession("main"))
        expect([mine.count(), theirs.count()]).toEqual([0, 1])
      })
    })

    if (name !== "local") return
    it.runIf(process.platform === "linux").each([
      ["the subshell that was forked ahead", ["subshell"]],
      ["the relay of stdout", ["stdout"]],
      ["the relay of stderr", ["stderr"]],
      ["both relays", ["stdout", "stderr"]],
      ["the subshell and both relays", ["stdout", "stderr", "subshell"]]
    ])("loses no command when, between two, a signal ends %s", async (_, victims) => {
      const { out, sh } = open("  timeout: 10\n")
      const runner = (await out("echo $PPID # $$")).trim()
      const children = () => readFileSync(`/proc/${runner}/task/${runner}/children`, "utf8").trim().split(" ")
      const fileOf = (pid, descriptor) => attempt(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`))
      const readerOf = (descriptor) => children().find((pid) => fileOf(pid, 0) === fileOf(runner, descriptor))
      let idle = {}
      await eventually(async () => {
        await sh("true")
        await sleep(50)
        idle = { subshell: readerOf(0), stdout: readerOf(5), stderr: readerOf(6) }
        return Object.values(idle).every((pid) => Number(pid) > 1)
      })
      for (const victim of victims) process.kill(Number(idle[victim]), "SIGKILL")
      await eventually(() => victims.every((victim) => !children().includes(idle[victim])))
      for (const word of ["one", "two", "three"]) {
        const expected = { exitCode: 3, stdout: `${word}\n`, stderr: `${word}\n` }
        expect(await sh(`echo ${word}; echo ${word} >&2; exit 3`)).toMatchObject(expected)
      }
    })

    it("starts another shell for a file script when the kept one was killed", async () => {
      const { run } = open()
      const script = async (input) => {
        let printed = ""
        const stdout = (chunk) => Effect.sync(() => (printed += Buffer.from(chunk)))
        const streams = { stdin: inputOf(input), stdout, isFileScript: true }
        await run(runAdmitted(`${reading(3)}; echo " $PPID" # $$`, streams, unjudged))
        return printed.trim().split(" ")
      }
      const shell = Number((await script("one"))[1])
      expect(shell).toBeGreaterThan(1)
      await sleep(100)
      process.kill(shell, "SIGKILL")
      await eventually(() => !attempt(() => process.kill(shell, 0)))
      expect((await script("two"))[0]).toBe("two")
    })

    it("gives a subshell that was forked ahead no secret that has changed or is no longer granted", async () => {
      const { world, sh, out } = open("  env_passthrough: [MY_TOKEN]\n")
      const after = async (file, text) => {
        for (let round = 0; round < 3; round++) await sh("true")
        world.write(`hermes/${file}`, text)
        return out("echo ${MY_TOKEN-none}; env | grep -c planted-")
      }
      expect(await after(".env", "MY_TOKEN=planted-one\n")).toBe("planted-one\n1\n")
      expect(await after(".env", "MY_TOKEN=planted-other\n")).toBe("planted-other\n1\n")
      expect(await after("config.yaml", "terminal: {}\n")).toBe("none\n0\n")
    })

    it("keeps what a function from the sandbox's own environment exports", async () => {
      const exported = 'BASH_FUNC_module%%=() { export LOADED="$2"; }'
      const withFunction = (local) => ({ spawn: (argv) => local.spawn(["env", exported, ...argv]) })
      const backends = Layer.succeed(Backends, { open: (spec) => Effect.map(openLocal(spec), withFunction) })
      const { sh, out } = open("", { backends })
      await sh("module load gcc")
      expect(await out("echo $LOADED")).toBe("gcc\n")
    })

    it("fails a command whose runner is killed, and goes on", async () => {
      const { sh, out, refusal } = open()
      for (let round = 0; round < 3; round++) await sh("true")
      expect(await refusal("kill -9 $PPID # $$")).toMatchObject({ _tag: "OutcomeUnknown" })
      expect(await out("echo on")).toBe("on\n")
    })

    it("serves more sessions than a sandbox has shells, and each keeps its state and its jobs", async () => {
      const { sh, out, run } = open()
      const job = sleeper()
      await sh(`${job.command} &`, { session: "s0" })
      for (let index = 0; index < 36; index++) await sh(`export N=${index}`, { session: `s${index}` })
      expect([await out("echo $N", { session: "s1" }), job.count()]).toEqual(["1\n", 1])
      await run(endSession("s0"))
      expect(job.count()).toBe(0)
    })
  })
}
