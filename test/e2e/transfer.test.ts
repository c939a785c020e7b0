import { execFileSync } from "node:child_process"
import { createHash, randomBytes } from "node:crypto"
import * as fs from "node:fs"
import { resolve } from "node:path"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { copyFiles, placeAttachment, resolveMedia } from "../../src/index.js"
import { callTool } from "../../src/programs/agent/tools.js"
import { realBackends } from "../support/backends.js"
import { engine, onDocker } from "../support/docker.js"
import { sshVariables } from "../support/servers.js"
import { startRelay } from "../support/ssh.js"
import { docker, eventually, isRoot, makeWorld, sshd } from "../support/world.js"

const sha = (path) => createHash("sha256").update(fs.readFileSync(path)).digest("hex")
const limit = 50 * 1024 * 1024
const cached = (world) =>
  world.exists("hermes/cache/documents") ? fs.readdirSync(world.path("hermes/cache/documents")) : []
const resolved = async (world, input, env) =>
  JSON.parse((await world.start(["media", "resolve", "--json"], { input, env }).done).stdout)

for (const { name, variables } of realBackends.filter((each) => each.name === "docker" || each.name === "ssh")) {
  describe.skipIf(variables === undefined)(`transfer on ${name}`, () => {
    /** The session is in a directory of the sandbox that no mount shows to the host. */
    const open = async () => {
      const world = makeWorld({}, variables)
      const hermes = world.library()
      const there = name === "docker" ? "/tmp/there" : world.path("there")
      await hermes.sh(`mkdir -p ${there} && cd ${there}`)
      const copy = (direction, source, destination, onProgress) =>
        hermes.run(Effect.either(copyFiles({ direction, source, destination, onProgress })))
      return { world, there, copy, ...hermes }
    }

    it("round-trips 0 B, 1 B and 50 MB, and refuses one byte more", async () => {
      const { world, there, copy, run, sh } = await open()
      for (const size of [0, 1, limit]) {
        world.write("project/data", randomBytes(size))
        expect((await copy("in", "data", "copy")).right).toMatchObject({ files: 1, bytes: size })
        await copy("out", "copy", "back")
        const { attachments } = await run(resolveMedia(`MEDIA:${there}/copy`))
        expect([sha(world.path("project/back")), sha(attachments[0].path)]).toEqual(
          Array(2).fill(sha(world.path("project/data")))
        )
      }
      fs.appendFileSync(world.path("project/data"), "x")
      await sh("echo >>copy")
      for (const result of [await copy("in", "data", "over"), await copy("out", "copy", "over")])
        expect(result.left.message).toMatch(/larger than the 50 MB limit/)
      expect((await run(resolveMedia(`MEDIA:${there}/copy`))).refused[0].reason).toMatch(/50 MB/)
      expect([(await sh("ls -A")).stdout, world.exists("project/over"), cached(world).length]).toEqual([
        "copy\n",
        false,
        3
      ])
    })

    it("copies a folder of small files both ways, with their bytes and modes, and replaces them in place", async () => {
      const { world, copy, sh } = await open()
      const names = [
        "empty",
        "all bytes",
        "run",
        "private",
        "-n",
        ".dot",
        `it's "é" $(x) *`,
        "two\nlines",
        "sub/a",
        "sub/b"
      ]
      const modes = { run: 0o755, private: 0o600 }
      const fill = (salt) => {
        for (const each of names) world.write(`project/app/${each}`, `${salt}\\c%s${each}\n\n`)
        world.write("project/app/empty", "")
        world.write("project/app/all bytes", Buffer.from(Array.from({ length: 512 }, (_, at) => at % 256)))
        for (const [each, mode] of Object.entries(modes)) fs.chmodSync(world.path(`project/app/${each}`), mode)
      }
      const tree = (folder) =>
        fs
          .readdirSync(world.path(folder), { recursive: true })
          .sort()
          .map((each) => {
            const stats = fs.statSync(world.path(`${folder}/${each}`))
            return [each, stats.mode & 0o707, stats.isFile() && sha(world.path(`${folder}/${each}`))]
          })
      for (const salt of ["first", "second"]) {
        fill(salt)
        expect((await copy("in", "app/.", "app")).right).toMatchObject({ files: names.length, skipped: [] })
        expect((await copy("out", "app/.", "back")).right).toMatchObject({ files: names.length, skipped: [] })
        expect(tree("project/back")).toEqual(tree("project/app"))
      }
      await sh("chmod 640 app/run")
      await copy("in", "app/.", "app")
      expect((await sh("stat -c %a app/run")).stdout).toBe("640\n")
      // A file that goes alone has entries of its own, so these came in the archive.
      const logged = world.read("hermes/logs/audit.jsonl")
      expect([logged.includes('/app/sub"'), /\/(sub\/a|all bytes|private)"/.test(logged)]).toEqual([true, false])
    })

    it("delivers from the sandbox's home under any name, and no byte of a key, a pipe or a directory", async () => {
      const { world, there, run, sh } = await open()
      const odd = `it's a "é" chart.png`
      const setup = `export HOME=${name === "docker" ? "/root" : there}; mkdir -p ~/.ssh; echo KEY >~/.ssh/key; ln -s ~/.ssh/key link.png; ln -s ~/.ssh dir; mkfifo pipe; ln -s /dev/zero endless.png; echo chart >~/"$(cat)"`
      await sh(setup, { stdin: odd, yolo: true })
      const sources = ["link.png", "dir/key", "pipe", "endless.png", ".", "none.png"].map((each) => `${there}/${each}`)
      const { text, attachments, refused } = await run(
        resolveMedia(`Done: MEDIA:~/${odd}\n${[...sources, "/etc/passwd"].map((each) => `MEDIA:"${each}"`).join("\n")}`)
      )
      expect([text, attachments[0].source, fs.readFileSync(attachments[0].path, "utf8")]).toEqual([
        "Done:",
        `~/${odd}`,
        "chart\n"
      ])
      expect(refused.map(({ reason }) => reason)).toEqual(
        [
          /protected/,
          /protected/,
          /a pipe/,
          /system directory|device/,
          /directory/,
          /does not exist/,
          /system directory/
        ].map((words) => expect.stringMatching(words))
      )
      expect(cached(world)).toEqual([expect.stringMatching(/^remote_[0-9a-f]{12}_it_s_a_é_chart\.png$/)])
    })

    it.runIf(name === "ssh")("protects the home that it logged in to, once HOME is another", async () => {
      const { there, run, sh } = await open()
      const home = (await sh(`echo ~; export HOME=${there}`)).stdout.trim()
      // The second gets a shell of its own, for its `$$`.
      for (const path of [`${home}/.aws/credentials`, `${home}/.aws/$$`])
        expect((await run(callTool("read_file", { path }))).error).toMatch(/protected/)
    })

    it("gives an attachment a path that exists in the sandbox", async () => {
      const { there, run, sh } = await open()
      await sh(`export HOME=${there}`)
      const path = await run(placeAttachment("../my $(sheet).csv", Buffer.from("a,b\n")))
      expect([path.startsWith(there), (await sh(`cat ${path}`)).stdout]).toEqual([true, "a,b\n"])
      expect((await run(callTool("read_file", { path }))).content).toBe("a,b\n")
    })

    it("keeps nothing of a file that grows, or whose source fails, on the way", async () => {
      const { world, copy, sh, there } = await open()
      world.write("project/data", randomBytes(20_000_000))
      await copy("in", "data", "copy")
      let grown = false
      const grow = () =>
        Effect.promise(async () => {
          if (!grown) await sh(`echo >>${there}/copy`, { session: "other" })
          grown = true
        })
      expect((await copy("out", "copy", "back", grow)).left).toMatchObject({ fault: "changed" })
      const append = () => Effect.sync(() => fs.appendFileSync(world.path("project/data"), "x"))
      expect((await copy("in", "data", "second", append)).left).toMatchObject({ fault: "changed" })
      expect([fs.readdirSync(world.path("project")), (await sh("ls -A")).stdout]).toEqual([["data"], "copy\n"])
    })
  })
}

describe.skipIf(docker === undefined)("delivery from Docker", () => {
  it("translates mounts with no engine, in strict mode too, and never takes the host's file for the sandbox's", async () => {
    const world = onDocker()
    const volume = world.path("shared")
    world.write(
      "hermes/config.yaml",
      JSON.stringify({ terminal: { docker_volumes: [`${volume}:/data`, `${world.path("home")}:/me:ro`] } })
    )
    for (const file of ["shared/b.txt", "home/.aws/credentials", "project/host.txt"]) world.write(file, file)
    await world.out(
      `echo chart >/workspace/a.png; touch -t 200101010000 /workspace/old; echo inside >/tmp/c; ln -s ${world.path("project/host.txt")} /workspace/out`
    )
    const tags = (...paths) => paths.map((path) => `MEDIA:${path}`).join("\n")
    const contents = ({ attachments }) => attachments.map(({ path }) => fs.readFileSync(path, "utf8"))
    const reasons = ({ refused }) => refused.map(({ reason }) => reason).join("\n")

    const all = await resolved(
      world,
      tags(
        "/workspace/a.png",
        "/data/b.txt",
        "/tmp/c",
        "/workspace/out",
        world.path("project/host.txt"),
        "/me/.aws/credentials"
      )
    )
    expect([contents(all), reasons(all)]).toEqual([
      ["chart\n", "shared/b.txt", "inside\n"],
      expect.stringMatching(/not exist.*\n.*not exist.*\n.*protected/)
    ])
    const env = { DOCKER_HOST: `unix://${world.path("none.sock")}`, HERMES_MEDIA_DELIVERY_STRICT: "1" }
    const strict = await resolved(world, tags("/workspace/a.png", "/workspace/old", "/tmp/c"), env)
    expect([contents(strict), reasons(strict)]).toEqual([
      ["chart\n"],
      expect.stringMatching(/not new.*\n.*fetches nothing/)
    ])
    expect((await world.library().run(callTool("read_file", { path: "/me/.aws/credentials" }))).error).toMatch(
      /Read denied/
    )
  })

  it("leaves no part of a file when the container is killed mid-transfer", async () => {
    const world = onDocker()
    const { run, sh } = world.library()
    const id = (await sh("dd if=/dev/zero of=/tmp/big bs=1048576 count=40 2>/dev/null; hostname")).stdout.trim()
    let killed: Promise<unknown> | undefined
    const onProgress = () => Effect.promise(() => (killed ??= engine().getContainer(id).kill()))
    const error = await run(
      Effect.flip(copyFiles({ direction: "out", source: "/tmp/big", destination: "big", onProgress }))
    )
    expect([error.message, fs.readdirSync(world.path("project"))]).toEqual([
      expect.stringMatching(/not transferred whole/),
      []
    ])
  })
})

describe.skipIf(sshd === undefined)("a connection to sshd that drops mid-transfer", () => {
  it.each(["in", "out"])("fails a copy %s, leaves no part of it, and the next one works", async (direction) => {
    const relay = await startRelay(sshd.port)
    const world = makeWorld(
      { "from/data": randomBytes(16_000_000), "to/data": "old" },
      sshVariables({ ...sshd, port: relay.port })
    )
    const { run } = world.library()
    const request = { direction, source: world.path("from/data"), destination: world.path("to/data") }
    const sizes = () => fs.readdirSync(world.path("to")).map((name) => fs.statSync(world.path(`to/${name}`)).size)
    let dropped: Promise<void> | undefined
    const drop = () => (dropped ??= eventually(() => Math.max(...sizes()) > 3).then(relay.drop))
    const onProgress = ({ done }) => (done > 5_000_000 ? Effect.promise(drop) : Effect.void)
    const error = await run(Effect.flip(copyFiles({ ...request, onProgress })))
    expect(error).toMatchObject({ fault: "incomplete", message: expect.stringContaining("went silent") })
    await eventually(() => fs.readdirSync(world.path("to")).length === 1)
    expect(world.read("to/data")).toBe("old")
    await run(copyFiles(request))
    expect(sha(request.destination)).toBe(sha(request.source))
  })
})

describe("hermes media resolve, on the local backend", () => {
  it("gives the host's own path, finds where a path with spaces ends, and reports what it refuses", async () => {
    const world = makeWorld({ "project/v1.2 final": "a", "home/.ssh/id_rsa": "KEY" })
    const file = world.path("project/v1.2 final")
    expect(
      await resolved(world, `Take MEDIA:${file} now.\nMEDIA:~/.ssh/id_rsa\n\`\`\`\nMEDIA:/etc/passwd\n\`\`\``)
    ).toEqual({
      text: "Take now.\n```\nMEDIA:/etc/passwd\n```",
      attachments: [{ path: file, source: file }],
      refused: [
        { source: "~/.ssh/id_rsa", reason: "Delivery denied: '~/.ssh/id_rsa' is a protected system/credential file." }
      ]
    })
    const again = await world.library().run(resolveMedia(`MEDIA:"${file}"\n`.repeat(60)))
    expect(again).toMatchObject({ attachments: [{ path: file }], refused: [] })
    world.write("hermes/config.yaml", "[")
    expect((await resolved(world, `MEDIA:"${file}"`)).refused[0].reason).toMatch(/terminal policy unavailable/)
  })

  it("in strict mode, delivers what is new or in an allowed directory", async () => {
    const world = makeWorld({ "project/new": "", "project/old": "", "allowed/old": "", "hermes/cache/images/old": "" })
    const paths = ["project/new", "project/old", "allowed/old", "hermes/cache/images/old"].map(world.path)
    for (const path of paths.slice(1)) fs.utimesSync(path, 1e9, 1e9)
    const env = { HERMES_MEDIA_DELIVERY_STRICT: "true", HERMES_MEDIA_ALLOW_DIRS: world.path("allowed") }
    const { refused, attachments } = await resolved(world, paths.map((path) => `MEDIA:${path}`).join("\n"), env)
    expect([refused.map(({ source }) => source), attachments.length]).toEqual([[paths[1]], 3])
  })

  it("bounds the cache by age and by size", async () => {
    const world = makeWorld(
      Object.fromEntries(["stale", "big", "kept"].map((name) => [`hermes/cache/documents/${name}`, ""]))
    )
    fs.truncateSync(world.path("hermes/cache/documents/big"), 2 ** 30)
    for (const [name, hours] of Object.entries({ stale: 25, big: 2, kept: 1 })) {
      const time = Date.now() / 1000 - hours * 3600
      fs.utimesSync(world.path(`hermes/cache/documents/${name}`), time, time)
    }
    await world.library().run(placeAttachment("a.txt", Buffer.from("a")))
    expect(cached(world).sort()).toEqual([expect.stringMatching(/^doc_\w{12}_a\.txt$/), "kept"])
  })
})

it.skipIf(!isRoot).each([
  ["app", "sandbox:copy"],
  ["sandbox:app", "copy"]
])("hermes cp %s %s goes past a closed folder, and keeps a private one private", async (...operands) => {
  const world = makeWorld({ "project/app/closed/a": "", "project/app/private/b": "b" })
  execFileSync("chown", ["-R", "4321:4321", world.path("")])
  fs.chmodSync(world.path("project/app/closed"), 0)
  fs.chmodSync(world.path("project/app/private"), 0o700)
  const { status, stderr } = await world.start(["cp", ...operands], { uid: 4321 }).done
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^[^\n]*closed' cannot be reached \(permission denied\)\.\n$/)
  ])
  expect([world.read("project/copy/private/b"), fs.statSync(world.path("project/copy/private")).mode & 0o777]).toEqual([
    "b",
    0o700
  ])
})

describe.skipIf(docker === undefined)("hermes cp", () => {
  it("copies a folder both ways, and names what it leaves out", async () => {
    const world = onDocker({}, { "project/app/run.sh": "#!", "project/app/é d/a": "a", "project/app/.env": "A=1" })
    fs.chmodSync(world.path("project/app/run.sh"), 0o755)
    fs.mkdirSync(world.path("project/app/empty"))
    fs.symlinkSync("run.sh", world.path("project/app/link"))
    const sent = await world.hermes("cp", "app", "sandbox:")
    expect([sent.status, sent.stderr.split("\n").sort()]).toEqual([
      1,
      ["", expect.stringMatching(/link' is a link/), expect.stringMatching(/\.env' is an environment file/)]
    ])
    expect(await world.json("cp", "--json", "sandbox:/workspace/app", "back")).toEqual({
      destination: world.path("project/back"),
      files: 2,
      bytes: 3,
      skipped: []
    })
    expect(fs.readdirSync(world.path("project/back"), { recursive: true }).sort()).toEqual([
      "empty",
      "run.sh",
      "é d",
      "é d/a"
    ])
    expect(fs.statSync(world.path("project/back/run.sh")).mode & 0o100).toBe(0o100)
  })

  it("holds the host's side to the policy, shows progress on a terminal, and explains its usage", async () => {
    const world = onDocker({}, { "home/.ssh/id_rsa": "KEY", "project/a": "a" })
    const prefix = ["python3", resolve("test/support/terminal.py"), "[]"]
    expect((await world.start(["cp", "a", "sandbox:a"], { prefix }).done).stdout).toMatch(/\[#+\] 100%/)
    expect(await world.hermes("cp", "~/.ssh/id_rsa", "sandbox:")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Read denied")
    })
    expect((await world.hermes("cp", "sandbox:a", "~/.ssh/authorized_keys")).stderr).toContain("Write denied")
    expect((await world.hermes("cp", "sandbox:a", "~/.bashrc")).stderr).toContain("needs approval")
    expect([(await world.hermes("cp", "a", "b")).status, await world.out("ls -A")]).toEqual([2, "a"])
  })
})
