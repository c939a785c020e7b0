/** What is deleted here was made by the test, is named by a relative path, and is deleted only in an overlay. */
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:net"
import { describe, expect, it, onTestFinished } from "vitest"
import { inRepository } from "../support/project.js"
import { bubblewrap, eventually, isRoot, makeWorld, sleeper } from "../support/world.js"

const host = (world, command) =>
  execFileSync("bash", ["-ec", command], {
    cwd: world.path("project"),
    env: { PATH: "/usr/bin:/bin", HOME: world.path("home") },
    encoding: "latin1"
  })

/** A folder's change time would show even a mount point that came and went. */
const fingerprint = (world, folder = ".") =>
  host(world, `find ${folder} -printf '%p %y %m %s %T@ %C@ %l\\n' -type f -exec cksum {} + | sort`)

const leftovers = (world) => fs.readdirSync(world.path("hermes/runtime/previews"))

const preview = async (world, command, { flags = [], ...options } = {}) => {
  const { stdout, status } = await world.start(["exec", "--preview", "--json", ...flags, "--", command], options).done
  const report = JSON.parse(stdout)
  return { ...report, exit: status, listed: report.changes?.map(({ change, path }) => `${change} ${path}`) }
}

describe.skipIf(bubblewrap === undefined)("hermes exec --preview", () => {
  it.each(isRoot ? ["root", "another user"] : ["a user"])(
    "lists each kind of change, and makes none, as %s",
    async (who) => {
      const world = makeWorld()
      host(
        world,
        `mkdir -p gone/deep gone/empty remade moved to-file kept closed conf
      for f in gone/a gone/deep/b remade/{same,other,lost} moved/m to-file/x kept/k closed/c edited touched rewritten mode \\
        to-folder to-link renamed; do echo one > $f; done
      ln -s edited link; ln -s edited same-link; ln -s kept folder-link
      echo A=secret > .env; echo B=secret > conf/.env; echo C=secret > kept/.env`
      )
      const uid = who === "another user" ? world.unprivileged() : undefined
      host(world, "echo x > $'old\\xff'")
      const before = fingerprint(world)
      const report = await preview(
        world,
        `set -e; rm -r gone remade to-file conf; rm to-folder folder-link $'old\\xff'
      mkdir remade to-folder empty locked; echo one > remade/same; echo two > remade/other; touch to-folder/in to-file
      mv moved there; mv renamed $'new\\nline é'; echo two > edited; touch touched kept/k kept/.env; echo one > rewritten
      chmod +x mode; ln -sfn mode link; ln -sfn edited same-link; ln -sf /etc to-link; mkfifo pipe; : > .env
      touch locked/in; echo two > closed/c; chmod 0 locked closed; touch brief; rm brief`,
        { uid }
      )
      expect(report).toMatchObject({ status: "ran", exit: 0, incomplete: false, reason: null, stderr: "" })
      expect(report.listed).toEqual([
        "changed .env",
        "changed closed/",
        "changed closed/c",
        "deleted conf/.env",
        "changed edited",
        "added empty/",
        "deleted folder-link",
        "deleted gone/a",
        "deleted gone/deep/b",
        "deleted gone/empty/",
        "changed link",
        "added locked/in",
        "changed mode",
        "deleted moved/m",
        "added new\nline é",
        "deleted old\udcff",
        "added pipe",
        "deleted remade/lost",
        "changed remade/other",
        "deleted renamed",
        "added there/m",
        "added to-file",
        "deleted to-file/x",
        "deleted to-folder",
        "added to-folder/in",
        "changed to-link"
      ])
      expect(fingerprint(world)).toBe(before)
      expect(leftovers(world)).toEqual([])
    }
  )

  it("lists what git would lose, from the project's root, and not what it writes in passing", async () => {
    const world = inRepository("bubblewrap", { untracked: { "project/src/a.txt": "work\n", "project/new": "" } })
    world.host("git branch spare; git worktree add -q ../linked -b linked")
    const before = fingerprint(world, ". ../linked")
    const [reset, commit, linked] = await Promise.all([
      preview(world, "git status -s; git reset -q --hard; git clean -fq ..", { cwd: world.path("project/src") }),
      preview(world, "git commit -qam two; git branch -qD spare; touch .git/hooks/pre-commit; mkdir .vscode"),
      preview(world, "git rm -q src/a.txt", { cwd: world.path("linked") })
    ])
    expect(reset.listed).toEqual(["deleted new", "changed src/a.txt"])
    expect(commit.listed.filter((line) => !line.endsWith("packed-refs"))).toEqual([
      "added .git/hooks/pre-commit",
      "changed .git/index",
      "deleted .git/logs/refs/heads/spare",
      "changed .git/refs/heads/main",
      "deleted .git/refs/heads/spare",
      "added .vscode/"
    ])
    expect(linked.listed).toEqual(["changed ../project/.git/worktrees/linked/index", "deleted src/a.txt"])
    expect(fingerprint(world, ". ../linked")).toBe(before)
  })

  it.each(["local", "bubblewrap"])(
    "has no network, socket, process, secret or writable folder of %s",
    async (backend) => {
      const terminal = {
        backend,
        env_passthrough: ["GRANTED"],
        credential_files: ["login.json"],
        project_secret_files: ["*"],
        bubblewrap_writable_paths: ["~/shared"]
      }
      const world = makeWorld(
        {
          "hermes/config.yaml": JSON.stringify({ terminal }),
          "hermes/.env": "GRANTED=hidden-1\n",
          "hermes/login.json": "hidden-2",
          "project/.env": "A=hidden-3",
          "home/.aws/credentials": "hidden-4",
          "home/other/.env": "A=hidden-5",
          "home/shared/plain": "readable\n"
        },
        { MY_TOKEN: "hidden-6", UNNAMED: "hidden-7" }
      )
      let connections = 0
      const places = [{ port: 0, host: "127.0.0.1" }, world.path("project/s"), world.path("home/s")]
      const servers = places.map((place) => createServer((socket) => socket.end(String(++connections))).listen(place))
      onTestFinished(() => servers.forEach((server) => void server.close()))
      await Promise.all(servers.map((server) => once(server, "listening")))
      const report = await preview(
        world,
        `env; echo "$MY_TOKEN $GRANTED"; cat .env ~/.aws/credentials ~/other/.env ~/.hermes/login.json ../hermes/login.json ~/shared/plain
      echo > /dev/tcp/127.0.0.1/${servers[0].address().port}; touch ~/shared/marker ../marker; ls -d /proc/${process.pid}
      for s in s ~/s; do perl -MIO::Socket::UNIX -e 'print IO::Socket::UNIX->new(shift) ? "open\\n" : "shut\\n"' $s; done`
      )
      expect(report.stdout).toMatch(/readable\nshut\nshut\n$/)
      expect(JSON.stringify(report)).not.toContain("hidden-")
      expect([connections, world.exists("home/shared/marker"), world.exists("marker")]).toEqual([0, false, false])
      expect(report).toMatchObject({ backend: "bubblewrap", changes: [], incomplete: true })
      expect(report.reason).toContain("$MY_TOKEN or $GRANTED".slice(backend === "local" ? 0 : 13))
    }
  )

  it("gives the command its input and the plain variables that it names, and prints the list after its output", async () => {
    const world = makeWorld({}, { OUT: "out" })
    const command = 'mkdir "$OUT"; cat > "$OUT/in"; cat out/in; mkdir many; touch many/{1..100}'
    const { stdout, stderr, status } = await world.start(["exec", "--preview", "--", command], { input: "typed" }).done
    expect([status, stderr]).toEqual([0, ""])
    expect(stdout.split("\n")).toEqual([
      "typed",
      "Preview: 101 added. The project itself is untouched.",
      "  added    many/ (100 files)",
      "  added    out/in",
      ""
    ])
  })

  it("labels a run that failed or timed out as incomplete, and audits it with what is blocked", async () => {
    const world = makeWorld({ "hermes/config.yaml": 'approvals: {deny: ["touch denied*"]}' })
    const [failed, slow, denied, malformed] = await Promise.all([
      world.hermes("exec", "--preview", "--", "touch a; chmod 666 a; exit 3"),
      preview(world, "touch b; sleep 100", { flags: ["--timeout", "1"] }),
      preview(world, "echo ran; touch denied"),
      preview(world, "echo ran 'a")
    ])
    expect(failed).toMatchObject({ status: 3, stdout: expect.stringContaining("Preview (incomplete): 1 added") })
    expect(failed.stderr).toContain("exited with status 3")
    expect(slow).toMatchObject({ status: "timeout", exit: 124, incomplete: true, listed: ["added b"] })
    for (const refused of [denied, malformed])
      expect(refused).toMatchObject({ status: "refused", exit: 126, stdout: "", listed: undefined })
    const rows = await world.json("audit", "--json")
    expect(rows.map((row) => `${row.decided_by} ${row.verdict} ${row.status} ${row.exit_code}`).sort()).toEqual([
      "deny block refused null",
      "floor block refused null",
      "preview allow timeout 124",
      "preview ask ran 3"
    ])
  })

  it("is refused by a rule that blocks, the project's included, and by a rules file that cannot be read", async () => {
    const rule = (id, verdict) => ({ id, command: `touch ${id}`, verdict, reason: "Not here." })
    const world = makeWorld({
      "hermes/config.yaml": JSON.stringify({ approvals: { rules: [rule("mine", "block"), rule("asked", "ask")] } }),
      "project/.hermes/rules.yaml": JSON.stringify({ rules: [rule("theirs", "block")] }),
      "project/broken/.hermes/rules.yaml": "rules: ["
    })
    const commands = ["touch mine", "touch theirs", "cd broken && touch a", "touch asked"]
    const reports = await Promise.all(commands.map((command) => preview(world, command)))
    expect(reports.map(({ status, listed }) => [status, listed])).toEqual([
      ["refused", undefined],
      ["refused", undefined],
      ["unavailable", undefined],
      ["ran", ["added asked"]]
    ])
  })

  it.each(["SIGINT", "SIGKILL"])("leaves no folder or process after %s", async (signal) => {
    const [world, sleep] = [makeWorld(), sleeper()]
    const { child, done } = world.start(["exec", "--preview", "--", `touch a; ${sleep.command}`])
    await eventually(() => sleep.count() === 1)
    expect(leftovers(world)).toHaveLength(1)
    child.kill(signal)
    await done
    if (signal === "SIGKILL") await eventually(() => leftovers(world).length === 0)
    expect([leftovers(world), sleep.count(), world.exists("project/a")]).toEqual([[], 0, false])
  })

  it("has a container's project at /workspace, and none of the host's other files", async () => {
    const config = "terminal: {backend: docker, docker_mount_cwd_to_workspace: true}"
    const world = makeWorld({ "hermes/config.yaml": config, "project/a": "", "project/.env": "A=hidden", "home/b": "" })
    const report = await preview(
      world,
      `pwd; rm a; touch /workspace/c; grep -c A= .env; ls ${world.path("home")}; true`
    )
    expect(report).toMatchObject({ stdout: "/workspace\n0\n", listed: ["deleted a", "added c"] })
  })

  it("works where the profiles lie in the project", async () => {
    const world = makeWorld({ "project/state/.env": "A=hidden" })
    const report = await preview(world, "ls -A state; touch a", { env: { HERMES_HOME: world.path("project/state") } })
    expect(report).toMatchObject({ stdout: "", listed: ["added a"] })
  })

  it.each([
    [
      "a server",
      { "hermes/config.yaml": "terminal: {backend: ssh, ssh_host: 127.0.0.1, ssh_user: a}" },
      "not a project on this"
    ],
    ["a container with no project", { "hermes/config.yaml": "terminal: {backend: docker}" }, "not a project on this"],
    [
      "a pinned container",
      { "managed/config.yaml": "terminal: {backend: docker, docker_mount_cwd_to_workspace: true}" },
      "pins terminal.backend"
    ],
    ["a home", { "hermes/config.yaml": 'terminal: {cwd: "~"}' }, "it is a home directory"]
  ])("says that there is none for %s, and runs nothing", async (_, files, cause) => {
    const world = makeWorld(files)
    const report = await preview(world, `touch ${world.path("marker")}`)
    expect(report).toMatchObject({ status: "unavailable", exit: 125, listed: undefined })
    expect(report.reason).toMatch(new RegExp(`^No preview is possible, so nothing ran: .*${cause}`))
    expect(world.exists("marker")).toBe(false)
  })

  it("names the release that it needs where bwrap has no overlays", async () => {
    const world = makeWorld({ old: "#!/bin/sh\necho 'usage: bwrap --bind SRC DEST'\n" })
    fs.chmodSync(world.path("old"), 0o755)
    const prefix = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", world.path("old"), host(world, "which bwrap").trim()]
    const report = await preview(world, "touch marker", { prefix })
    expect(report).toMatchObject({ exit: 125, reason: expect.stringContaining("Install bubblewrap 0.11") })
    expect(world.exists("project/marker")).toBe(false)
  })
})
