import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { callTool } from "../../src/programs/agent/tools.js"
import { hostFileSystem, judgeAll } from "../../src/programs/files/FileSystem.js"
import { recordMutations } from "../../src/programs/files/turn.js"
import { TerminalScope } from "../../src/services/terminal/TerminalScope.js"
import { isRoot, makeWorld } from "../support/world.js"

const secret = "zq7Kx9Lm2Vb8Nc4Rt6Yw"

const open = (files = {}, variables = {}) => {
  const world = makeWorld({ "hermes/.env": `MY_TOKEN=${secret}\n`, ...files }, variables)
  const hermes = world.library()
  const call = (name) => (input, where) => hermes.run(callTool(name, input), where)
  const patch = (path, old_string, new_string, replace_all) =>
    call("patch")({ path, old_string, new_string, replace_all })
  const bytes = (path) => fs.readFileSync(world.path(path))
  return {
    world,
    ...hermes,
    bytes,
    patch,
    read: call("read_file"),
    write: call("write_file"),
    search: call("search_files")
  }
}

describe("read_file", () => {
  it("gives lines as they are, from the session's directory, and says where a long file goes on", async () => {
    const { read, sh } = open({
      "project/sub/a.txt": "one\ntwo\nthree",
      "project/long": `${"x".repeat(99)}\n`.repeat(900)
    })
    expect(await read({ path: "long" })).toMatchObject({ total_lines: 900, next_offset: 501 })
    await sh("cd sub")
    expect(await read({ path: "a.txt" })).toEqual({ content: "one\ntwo\nthree", total_lines: 3 })
    expect(await read({ path: "a.txt", offset: 2, limit: 1 })).toMatchObject({ content: "two\n", next_offset: 3 })
    expect(await read({ path: "a.txt", offset: 9 })).toMatchObject({ content: "", note: "The file has only 3 lines." })
  })

  it("says so when a file's letters may not be the ones that it shows", async () => {
    const { read } = open({ "project/cp1251": Buffer.from("cff0e8e2e5f20a", "hex") })
    expect((await read({ path: "cp1251" })).note).toMatch(/not UTF-8/)
  })

  it("answers clearly for what is no text file", async () => {
    const { read, world } = open({
      "project/image": Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"),
      "project/huge": ""
    })
    execFileSync("mkfifo", [world.path("project/pipe")])
    fs.truncateSync(world.path("project/huge"), 3e9)
    fs.symlinkSync("loop", world.path("project/loop"))
    const answers = {
      image: /binary file of 16 bytes/,
      huge: /larger than the 16 MiB/,
      pipe: /a pipe/,
      "/dev/zero": /a device/,
      ".": /directory/,
      loop: /never end/,
      none: /does not exist/,
      "": /no path/,
      "a\0b": /no path/
    }
    for (const [path, answer] of Object.entries(answers))
      expect(await read({ path }), path).toEqual({ error: expect.stringMatching(answer) })
  })
})

describe("write_file and patch", () => {
  it("write any text to any name, make the directories, and leave no draft", async () => {
    const { write, world } = open()
    const path = `-new "dir"/it's $(touch x) é\n.txt`
    for (const content of ["", "a\0%s\\n'$$ 😀", "é\n".repeat(100_000)]) {
      expect(await write({ path, content })).toEqual({ bytes_written: Buffer.byteLength(content) })
      expect(world.read(`project/${path}`)).toBe(content)
    }
    expect(fs.readdirSync(world.path("project"), { recursive: true })).toHaveLength(2)
  })

  it.each([
    ["CRLF and a BOM", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
    ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")]
  ])("keep %s, the mode and a link", async (_, encode) => {
    const { read, write, patch, bytes, world } = open({ "project/real": encode("é\nb\n") })
    fs.chmodSync(world.path("project/real"), 0o751)
    fs.symlinkSync("real", world.path("project/link"))
    expect((await read({ path: "link" })).content).toBe("é\nb\n")
    await write({ path: "link", content: "é\nc\nd\n" })
    expect((await patch("link", "c\nd", "$&\ne")).diff).toBe(
      "--- link\n+++ link\n@@ -1,3 +1,3 @@\n é\n-c\n-d\n+$&\n+e\n"
    )
    expect([bytes("project/real"), fs.statSync(world.path("project/real")).mode & 0o777]).toEqual([
      encode("é\n$&\ne\n"),
      0o751
    ])
    expect(fs.readlinkSync(world.path("project/link"))).toBe("real")
  })

  it("show a file that is not UTF-8 with a note, and never write to it", async () => {
    const latin1 = Buffer.from("a\né\n", "latin1")
    const { read, write, patch, bytes } = open({ "project/old": latin1, "project/new": "a\n\ufffd\n" })
    const advice = expect.stringMatching(/line 2\. Save the file as UTF-8/)
    expect(await read({ path: "old" })).toMatchObject({ content: "a\n\ufffd\n", note: advice })
    expect([(await patch("old", "a", "b")).error, (await write({ path: "old", content: "b" })).error]).toEqual([
      advice,
      advice
    ])
    await patch("new", "a", "b")
    expect([bytes("project/old"), bytes("project/new")]).toEqual([latin1, Buffer.from("b\n\ufffd\n")])
  })

  it("change nothing when the target is missing or ambiguous, and leave mixed line endings alone", async () => {
    const { patch, world } = open({ "project/a": "x = 1\r\ny = 2\r\nx = 1\n" })
    expect((await patch("a", "x = 1", "z")).error).toMatch(/more than once, first on lines 1 and 3/)
    expect((await patch("a", "y=2", "z")).error).toMatch(/other spaces/)
    expect((await patch("a", "", "z")).error).toMatch(/empty/)
    expect((await patch("none", "a", "z")).error).toMatch(/does not exist/)
    await patch("a", "1\ny", "3\nw")
    await patch("a", "x", "v", true)
    expect(world.read("project/a")).toBe("v = 3\r\nw = 2\r\nv = 1\n")
  })

  it("apply every one of several patches that come at once", async () => {
    const { patch, world } = open({ "project/a": "a b c d e f" })
    await Promise.all([..."abcdef"].map((letter) => patch("a", letter, letter.toUpperCase())))
    expect(world.read("project/a")).toBe("A B C D E F")
  })

  it("round-trip code that only names secrets, and never write a redaction over a real one", async () => {
    const code = "call(api_key=api_key)\nAUTH_LOG=/var/log/auth.log\nmask = '[REDACTED]'\n"
    const { read, write, patch, world } = open({ "project/code": code, "project/conf": `token: ${secret}\nport: 1\n` })
    await write({ path: "code", content: (await read({ path: "code" })).content })
    const { content } = await read({ path: "conf" })
    expect([world.read("project/code"), content]).toEqual([code, "token: [REDACTED]\nport: 1\n"])
    expect((await write({ path: "conf", content })).error).toMatch(/Write denied.*\[REDACTED\]/)
    expect((await patch("conf", "[REDACTED]", "x")).error).toMatch(/stands for a secret/)
    expect((await patch("conf", "port: 1", "port: 2")).diff).not.toContain(secret)
    expect(world.read("project/conf")).toBe(`token: ${secret}\nport: 2\n`)
  })

  it("edit a project's .env, which cannot be read", async () => {
    const { read, write, patch, world } = open({ "project/.env.example": "A=\n" })
    await write({ path: ".env", content: "A=hidden\nB=1\n" })
    expect((await read({ path: ".env" })).error).toMatch(/^Read denied: '.env' is an environment file/)
    const [right, wrong] = [await patch(".env", "A=h", "A=x"), await patch(".env", "A=z", "A=x")]
    expect([right.error, right]).toEqual([expect.stringContaining("whole lines"), wrong])
    expect((await patch(".env", "B=1", "B=2")).diff).not.toContain("hidden")
    expect([world.read("project/.env"), (await read({ path: ".env.example" })).content]).toEqual([
      "A=hidden\nB=2\n",
      "A=\n"
    ])
  })

  it("refuse in the original's words, even under YOLO, and record it", async () => {
    const { write, world } = open()
    const roots = `${world.path("project/a")}:${world.path("home")}`
    world.write("hermes/.env", `HERMES_WRITE_SAFE_ROOT=${roots}\n`)
    const error = async (path) => (await write({ path, content: "" }, { yolo: true })).error
    expect(await error("~/.ssh/id_rsa")).toBe("Write denied: '~/.ssh/id_rsa' is a protected system/credential file.")
    expect(await error("ab")).toBe(`Write denied: 'ab' is outside HERMES_WRITE_SAFE_ROOT (${roots}).`)
    expect([await error("a/b"), await error("~/c"), world.exists("home/.ssh")]).toEqual([undefined, undefined, false])
    expect(JSON.parse(world.read("hermes/logs/audit.jsonl").split("\n")[0])).toMatchObject({
      command: `write_file ${world.path("home/.ssh/id_rsa")}`,
      decided_by: "paths",
      status: "refused"
    })
  })

  it("take ~NAME for that account's home", async () => {
    const { run } = open()
    const paths = ["~daemon/.ssh/authorized_keys", "~daemon/notes"]
    // These are only judged.
    const judged = await run(
      TerminalScope.pipe(
        Effect.flatMap(({ policy }) => policy),
        Effect.flatMap(hostFileSystem),
        Effect.flatMap((side) => judgeAll(side, "write", paths))
      )
    )
    const home = execFileSync("bash", ["-c", "printf %s ~daemon"], { encoding: "utf8" })
    expect(judged.map(({ found, verdict }) => [found.written, verdict.verdict])).toEqual([
      [`${home}/.ssh/authorized_keys`, "block"],
      [`${home}/notes`, "allow"]
    ])
  })

  it.each(["home/.ssh/config", "hermes/SOUL.md"])("ask before %s, and refuse with nobody to ask", async (file) => {
    const { write, world } = open()
    const input = { path: world.path(file), content: "text" }
    expect([(await write(input)).error, world.exists(file)]).toEqual([expect.stringMatching(/nobody to ask/), false])
    const asked = []
    const approver = ({ command }) => Effect.sync(() => asked.push(command) && "session")
    await write(input, { approver })
    await write(input, { approver })
    expect([asked, world.read(file)]).toEqual([[`write_file ${input.path}`], "text"])
  })

  it.skipIf(!isRoot)("keep a file's owner", async () => {
    const { write, world } = open({ "project/a": "" })
    fs.chownSync(world.path("project/a"), 1234, 5678)
    await write({ path: "a", content: "b" })
    expect(fs.statSync(world.path("project/a"))).toMatchObject({ uid: 1234, gid: 5678, size: 1 })
  })

  it("tell a turn which writes really happened", async () => {
    const { run, world } = open()
    const turn = Effect.all([
      callTool("write_file", { path: "a", content: "1" }),
      callTool("patch", { path: "a", old_string: "2", new_string: "3" }),
      callTool("read_file", { path: "a" })
    ])
    expect((await run(recordMutations(turn))).mutations).toEqual([
      { tool: "write_file", path: world.path("project/a") },
      { tool: "patch", path: world.path("project/a"), error: expect.stringContaining("not in it") }
    ])
  })
})

describe("search_files", () => {
  const files = {
    "project/src/a.ts": `const port = 8080\r\n// ${secret} port\n`,
    "project/src/deep/it's é.js": "PORT 1\n",
    "project/notes.md": "port 22\n",
    "project/blob": "port 1\0",
    "project/.env": "port=3\n",
    "project/node_modules/x/index.js": "port 4\n",
    "home/.ssh/id_rsa": "port 5\n"
  }

  it("finds lines and names, and leaves out what may not be read", async () => {
    const { search, world } = open(files)
    fs.symlinkSync(world.path("home/.ssh"), world.path("project/keys"))
    fs.linkSync(world.path("home/.ssh/id_rsa"), world.path("project/hard"))
    const paths = async (input) => (await search(input)).matches.map(({ path }) => path)
    expect(await search({ pattern: "port" })).toEqual({
      matches: [
        { path: "notes.md", line: 1, content: "port 22" },
        { path: "src/a.ts", line: 1, content: "const port = 8080" },
        { path: "src/a.ts", line: 2, content: "// [REDACTED] port" }
      ]
    })
    expect(await paths({ pattern: "(?i)^port \\d$", file_glob: "*.{ts,js}" })).toEqual(["src/deep/it's é.js"])
    expect(await paths({ pattern: "src/**/*.?s", target: "files" })).toEqual(["src/a.ts", "src/deep/it's é.js"])
    expect(await paths({ pattern: "22", path: "notes.md" })).toEqual(["notes.md"])
    expect(await paths({ pattern: "*", target: "files", path: "~" })).toEqual([])
    expect(await search({ pattern: "port", limit: 1 })).toMatchObject({
      matches: [{ path: "notes.md" }],
      truncated: true
    })
    expect((await search({ pattern: "port", path: "keys" })).error).toMatch(/Read denied/)
    expect((await search({ pattern: "(" })).error).toMatch(/cannot be searched \(.*parenthes/)
  })

  it("matches lines as read_file shows them", async () => {
    const { search } = open({ "project/a.cs": "\ufeffusing a;\r\n$5 ^ aa\r\n", "project/b.txt": "ПРИВЕТ\n" })
    const lines = async (pattern) => (await search({ pattern })).matches.map(({ content }) => content)
    expect(await lines("^using.*;$")).toEqual(["using a;"])
    expect(await lines("^\\$5 [$^] (a)\\1$")).toEqual(["$5 ^ aa"])
    expect(await lines("(?i)^при.ет$")).toEqual(["ПРИВЕТ"])
  })

  it("takes a long glob whole, and refuses what it cannot search for", async () => {
    const { search } = open(files)
    const file_glob = `*.{${Array.from({ length: 80 }, (_, at) => `x${at}`)},md}`
    expect((await search({ pattern: "port", file_glob })).matches).toMatchObject([{ path: "notes.md" }])
    expect((await search({ pattern: "a", file_glob: "{a,b}".repeat(40) })).error).toMatch(/256 alternatives/)
    expect((await search({ pattern: `[${"\\w".repeat(60)}` })).error).toMatch(/cannot be searched/)
    expect((await search({ pattern: "a\nb" })).error).toMatch(/within one line/)
  })
})
