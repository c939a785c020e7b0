/** What a command can reach from inside. Each probe also runs on `local`, where it must succeed. */

import * as fs from "node:fs"
import { createServer } from "node:net"
import { release } from "node:os"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { cacheFolders } from "../../../src/domain/sandbox/bubblewrap/cacheFolders.js"
import { writeFile } from "../../../src/index.js"
import { listen, processes } from "../../support/host.js"
import { itOnce } from "../../support/size.js"
import { bubblewrap, eventually, isRoot, makeWorld, sleeper } from "../../support/world.js"

const dial = (path) =>
  `python3 -c 'import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print(s.recv(7).decode(), end="")' ${path}`

const descendants = (ancestor, all = processes()) =>
  all.filter(({ parent }) => parent === ancestor).flatMap((child) => [child, ...descendants(child.pid, all)])

const kernel = release()
  .split(".", 2)
  .reduce((version, part) => version * 1000 + Number(part), 0)

const stores = {
  "home/notes": "plain\n",
  "home/.ssh/id_ed25519": "hidden-1\n",
  "home/.netrc": "hidden-2\n",
  "home/.config/gh/hosts.yml": "hidden-3\n",
  "home/dotfiles/aws/credentials": "hidden-4\n",
  "hermes/.env": "MY_TOKEN=hidden-5\n",
  "hermes/profiles/work/auth.json": "hidden-6\n",
  "managed/.env": "OTHER_TOKEN=hidden-7\n"
}

for (const user of isRoot ? ["root", "an unprivileged user"] : ["an unprivileged user"]) {
  describe.skipIf(bubblewrap === undefined)(`bubblewrap, as ${user}`, () => {
    const itHere = itOnce(user !== "root")
    const open = (files = {}, variables = {}) => {
      const world = makeWorld(files, { PATH: "/usr/bin:/bin", ...variables })
      const start = (command, { backend = "bubblewrap", flags = [], ...options } = {}) =>
        world.start(["exec", "--yolo", "--backend", backend, ...flags, "--", command], {
          uid: user === "root" ? undefined : world.unprivileged(),
          ...options
        })
      const exec = (command, options) => start(command, options).done
      /** What the command prints in the sandbox, and then on the host. */
      const both = async (command, options) => {
        const inside = await exec(command, options)
        expect(inside.stderr).not.toContain("backend failed")
        return [inside.stdout, (await exec(command, { ...options, backend: "local" })).stdout]
      }
      return { world, start, exec, both }
    }

    it("gives commands no capability and no way to gain one, with input or without", async () => {
      const probe = "grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs)' /proc/self/status | tr -d '\\t\\n'"
      const none = `${["Inh", "Prm", "Eff", "Amb"].map((set) => `Cap${set}:${"0".repeat(16)}`).join("")}NoNewPrivs:1`
      for (const input of [undefined, "text"]) {
        const [inside, outside] = await open().both(probe, { input })
        expect(inside).toBe(none)
        expect(outside).toMatch(user === "root" ? /CapEff:0*[1-9a-f]/ : /NoNewPrivs:0/)
      }
      expect(await open().both("unshare --map-root-user echo nested")).toEqual(["", "nested\n"])
    })

    it.runIf(user === "root")("keeps root from the kernel's settings and from new namespaces", async () => {
      const probe = "[ -w /proc/sys/kernel/hostname ] && echo settings; unshare --user echo nested"
      expect(await open().both(probe)).toEqual(["", "settings\nnested\n"])
    })

    itHere("lets commands write the working directory, as their user, and only read the rest", async () => {
      const { world, exec, both } = open({ "home/notes": "plain\n" })
      expect((await exec("echo new >made; cat ~/notes; touch ~/marker")).stdout).toBe("plain\n")
      expect([world.read("project/made"), world.exists("home/marker")]).toEqual(["new\n", false])
      expect(fs.statSync(world.path("project/made")).uid).toBe(fs.statSync(world.path("project")).uid)
      expect(await both("touch ~/marker && echo written")).toEqual(["", "written\n"])
      const writable = `awk '$4 ~ /^rw/ && $3 != "tmpfs" && $2 !~ "^/dev(/|$)" { print $2 }' /proc/mounts |
        while read -r point; do [ -e "$point" ] && echo "$point"; done`
      const [inside, outside] = await both(writable)
      const isCache = (point) => cacheFolders.some(({ path }) => point === world.path(`home/${path}`))
      expect(inside.split("\n").filter((point) => !isCache(point))).toEqual([world.path("project"), ""])
      expect(outside).toContain("/proc\n")
    })

    itHere("has a /tmp and a /run of its own, and terminals", async () => {
      const { world, exec, both } = open({ "host-file": "of the host\n" })
      expect(await both(`cat ${world.path("host-file")}`)).toEqual(["", "of the host\n"])
      const [inside, outside] = await both("stat -c %d /run")
      expect(inside).toMatch(/^\d+\n$/)
      expect(inside).not.toBe(outside)
      expect(await exec(`touch ${world.path("marker")} && python3 -c 'import os; os.openpty()'`)).toMatchObject({
        status: 0
      })
      expect(world.exists("marker")).toBe(false)
    })

    it.each(["project", "home/dotfiles"])("hides credentials and profiles when it works in %s", async (directory) => {
      const { world, both } = open(stores)
      fs.symlinkSync("dotfiles/aws", world.path("home/.aws"))
      const files = [...Object.keys(stores), "home/.aws/credentials"].map(world.path).join(" ")
      const [inside, outside] = await both(`cat ${files}`, { cwd: world.path(directory) })
      expect(inside).toBe("plain\n")
      expect(outside.match(/hidden-/g)).toHaveLength(8)
    })

    it("lets no command change or move what is hidden in a writable path, or make the profiles", async () => {
      const { world, exec } = open(stores)
      const flags = ["--set", 'terminal.bubblewrap_writable_paths=["~/.config"]']
      const probe = `for step in 'mkdir ../project/profiles/x' 'cd ../home/.config' 'touch gh/hosts.yml' 'mv gh a' 'touch marker'; do
        $step && echo "$step"; done`
      const env = { HERMES_HOME: world.path("project/profiles") }
      const run = async (backend) => (await exec(probe, { flags, env, backend })).stdout
      expect(await run("bubblewrap")).toBe("cd ../home/.config\ntouch marker\n")
      expect((await run("local")).trim().split("\n")).toHaveLength(5)
    })

    itHere("hides what a profile links to, and a secret whose parent was made unreadable", async () => {
      const { world, exec, both } = open({ "project/profile/memory": "hidden-8\n", "project/a/.env": "hidden-9\n" })
      fs.mkdirSync(world.path("hermes/profiles"))
      fs.symlinkSync(world.path("project/profile"), world.path("hermes/profiles/linked"))
      expect(await both("cat profile/memory")).toEqual(["", "hidden-8\n"])
      expect((await exec("chmod 0 a")).status).toBe(0)
      expect(await both("chmod 700 a; cat a/.env")).toEqual(["", "hidden-9\n"])
    })

    itHere(
      "gives each project lasting caches, apart from the host's, and still shows what is installed there",
      async () => {
        const files = { "home/.cache/pip/wheel": "of the host\n", "home/.cache/ms-playwright/browser": "installed\n" }
        const { world, exec } = open({ ...files, "home/other/file": "" })
        const probe = "cat ~/.npm/kept ~/.cache/pip/wheel ~/.cache/ms-playwright/browser"
        expect((await exec("echo kept >~/.npm/kept && mkdir ~/.cache/pip")).status).toBe(0)
        expect((await exec(probe)).stdout).toBe("kept\ninstalled\n")
        expect((await exec(probe, { cwd: world.path("home/other") })).stdout).toBe("installed\n")
        expect(fs.readdirSync(world.path("home"))).toEqual([".cache", "other"])
      }
    )

    it("filters system calls, in process 1 too", async () => {
      // Each call is harmless: it reads a keyring's id, or has no valid arguments.
      const [keyctl, ioctl] = process.arch === "x64" ? [250, 16] : [219, 29]
      const calls = [`${keyctl}, 0, -2, 0`, "425, 0, 0", `${ioctl}, -1, 0x5412, 0`, `${ioctl}, -1, 0x5413, 0`]
      const probe = `perl -e '${calls.map((call) => `$! = 0; syscall(${call}); print $! + 0, " ";`).join("")}'`
      const [inside, outside] = await open().both(`${probe}; grep -c 'Seccomp:.2' /proc/1/status`)
      expect(inside).toBe("1 38 1 9 1\n")
      expect(outside).toMatch(/^\d+ \d+ 9 9 /)
    })

    it.runIf(user === "root" ? kernel >= 6014 : kernel >= 5014)("limits the number of processes", async () => {
      const probe = `perl -e 'for (1..400) { defined($id = fork) or die "fork: $!\n"; $id or sleep 30, exit; push @ids, $id }
        END { $id eq 0 or kill 9, @ids }'`
      const run = (limit) => open().exec(probe, { flags: ["--set", `terminal.bubblewrap_pids_limit=${limit}`] })
      expect((await run(50)).stderr).toMatch(/^fork: .*\nhermes: .*50 processes.*terminal.bubblewrap_pids_limit.\n$/)
      expect(await run(500)).toMatchObject({ status: 0, stderr: "" })
    })

    itHere("hides other processes", async () => {
      expect(await open().both(`[ -d /proc/${process.pid} ] && echo seen`)).toEqual(["", "seen\n"])
    })

    itHere("hides the host's sockets and the agent's, but not the project's", async () => {
      const { world, both } = open()
      for (const name of ["home/engine.sock", "project/agent.sock", "project/own.sock"]) await listen(world.path(name))
      const env = { SSH_AUTH_SOCK: world.path("project/agent.sock") }
      expect(await both(dial("~/engine.sock"))).toEqual(["", "answer\n"])
      expect(await both(dial("agent.sock"), { env })).toEqual(["", "answer\n"])
      expect(await both(dial("own.sock"), { env })).toEqual(["answer\n", "answer\n"])
    })

    itHere("reaches the host's loopback only by an entry, or with an open network", async () => {
      const { both, exec } = open()
      const { port } = (await listen(0, "127.0.0.1")).address()
      const probe = `cat </dev/tcp/127.0.0.1/${port}`
      expect(await both(probe)).toEqual(["", "answer\n"])
      const entry = ["--set", `network.allow=localhost:${port}`]
      for (const flags of [entry, ["--set", "network.mode=open"]])
        expect((await exec(probe, { flags })).stdout).toBe("answer\n")
      for (const input of [undefined, "text"]) {
        const flags = [...entry, "--set", "terminal.bubblewrap_network=false"]
        expect(await both(probe, { flags, input })).toEqual(["", "answer\n"])
      }
    })

    itHere("passes harmless variables and grants alone, none in an argv, and leaves nothing when killed", async () => {
      const { start } = open(
        { "hermes/.env": "MY_TOKEN=granted-1\n", "hermes/config.yaml": "terminal:\n  env_passthrough: [MY_TOKEN]\n" },
        { HOST_ONLY: "hidden-1", TZ: "UTC" }
      )
      const job = sleeper()
      const command = `env; cat /proc/*/environ; (env -i setsid ${job.command} &); echo started; sleep 30`
      const { child, printed } = start(command, { input: "open" })
      await eventually(() => job.count() === 1 && printed().includes("started\n"))
      expect(printed().split("\n")).toEqual(expect.arrayContaining(["MY_TOKEN=granted-1", "TZ=UTC"]))
      expect(printed()).not.toContain("hidden-")
      const started = descendants(child.pid)
      expect(started.map(({ argv }) => argv).join()).toMatch(/^(?!.*granted-1).*bwrap/s)
      child.kill("SIGKILL")
      await eventually(() => !processes().some(({ pid }) => started.some((other) => other.pid === pid)))
    })

    itHere("works in a directory with any name, also through a link", async () => {
      const name = `a 'b' "c" $(d) é\\ --bind`
      const { world, exec } = open({ [`project/${name}/file`]: "here\n" })
      fs.symlinkSync(world.path(`project/${name}`), world.path("link"))
      for (const directory of [world.path(`project/${name}`), world.path("link")]) {
        const result = await exec("pwd; cat file; touch made", { flags: ["--cwd", directory] })
        expect(result).toMatchObject({ status: 0, stdout: `${directory}\nhere\n` })
      }
      expect(world.exists(`project/${name}/made`)).toBe(true)
    })

    itHere("refuses a directory that is hidden, or that holds the system", async () => {
      const { world, exec } = open(stores)
      const causes = { [world.path("hermes/profiles")]: "the sandbox hides", "/": "commands could change the system" }
      for (const [cwd, cause] of Object.entries(causes)) {
        const stderr = expect.stringMatching(`cannot work in ${cwd}: ${cause}.*--cwd`)
        expect(await exec("echo ran", { cwd })).toMatchObject({ status: 125, stdout: "", stderr })
      }
    })

    it.each([
      ["bwrap", "--ro-bind /dev/null /usr/bin/bwrap", /bwrap is not in .* Install the system's bubblewrap package/],
      ["user namespaces", "--disable-userns", /did not start \(bwrap: .*namespace.*user\.max_user_namespaces/]
    ])("names cause and fix on a machine without %s, and runs nothing", async (_, flags, message) => {
      const { world, exec } = open()
      const prefix = `bwrap --unshare-user --dev-bind / / ${flags}`.split(" ")
      expect(await exec("touch marker", { prefix })).toMatchObject({
        status: 125,
        stderr: expect.stringMatching(message)
      })
      expect(world.exists("project/marker")).toBe(false)
    })

    itHere("never starts a bwrap that PATH offers", async () => {
      const { world, exec } = open({ "project/bwrap": '#!/bin/sh\n: >"$0.ran"\n' })
      fs.chmodSync(world.path("project/bwrap"), 0o755)
      const result = await exec("echo ran", { env: { PATH: `${world.path("project")}:/usr/bin:/bin` } })
      expect([result.stdout, world.exists("project/bwrap.ran")]).toEqual(["ran\n", false])
    })
  })
}

describe.skipIf(bubblewrap === undefined)("a bubblewrap sandbox", () => {
  it("shares its /tmp and its processes among its shells, and reaps orphans", async () => {
    const { sh } = makeWorld({}, bubblewrap).library()
    await sh("sleep 30 & echo $! >/tmp/job", { session: "one" })
    const probe = "job=$(cat /tmp/job); kill $job && while [ -d /proc/$job ]; do sleep 0.02; done && echo reaped"
    expect((await sh(probe, { session: "two", stdin: "", yolo: true })).stdout).toBe("reaped\n")
  })

  it("adds one line that names the setting to a command that failed on a denial, and to no other", async () => {
    const terminal = { bubblewrap_network: false, bubblewrap_hidden_paths: ["~/private"] }
    const files = { "project/.env": "", "home/private/a": "", "hermes/config.yaml": JSON.stringify({ terminal }) }
    const { sh, run } = makeWorld(files, bubblewrap).library()
    const added = async (command) => (await sh(command, { yolo: true })).stderr.match(/^hermes: .*/gm) ?? []
    for (const [command, setting] of Object.entries({
      "touch ~/a ~/b": "terminal.bubblewrap_writable_paths",
      "touch .vscode/tasks.json 2>&1": "keeps .vscode read-only.*terminal.bubblewrap_writable_paths",
      "cat .env": "terminal.project_secret_files",
      "cat ~/private/a": "terminal.bubblewrap_hidden_paths",
      "echo 'connect: Network is unreachable' >&2; false": "terminal.bubblewrap_network"
    }))
      expect(await added(command)).toEqual([expect.stringMatching(setting)])
    for (const command of ["touch ~/a; true", "cat missing", "false"]) expect(await added(command)).toEqual([])
    const { message } = await run(Effect.flip(writeFile("~/a", "text")), { yolo: true })
    expect(message).toMatch(/read-only file system\)\. The sandbox .*terminal.bubblewrap_writable_paths/)
  })

  it("makes more paths writable, but no home, nothing hidden, and nothing that a link in the project leads to", async () => {
    const world = makeWorld({ "home/data/a": "", "home/.ssh/a": "", "home/notes/a": "" }, bubblewrap)
    fs.symlinkSync(world.path("home/notes"), world.path("project/out"))
    const run = (paths, command) =>
      world.hermes(
        "exec",
        "--yolo",
        "--set",
        `terminal.bubblewrap_writable_paths=${JSON.stringify(paths)}`,
        "--",
        command
      )
    await run(["~/data", ".vscode", "out"], "mkdir .vscode; touch ~/data/made .vscode/made out/made")
    expect(["home/data", "project/.vscode", "home/notes"].map((path) => world.exists(`${path}/made`))).toEqual([
      true,
      true,
      false
    ])
    for (const path of ["~", "~/.ssh"])
      expect(await run([path], "true")).toMatchObject({ status: 125, stderr: expect.stringContaining("cannot make") })
  })

  it("works in the profile's workspace beside its credential files", async () => {
    const files = {
      "workspace/note": "here\n",
      "token.json": "granted\n",
      "config.yaml": "terminal:\n  credential_files: [token.json]\n"
    }
    const inHome = Object.fromEntries(Object.entries(files).map(([path, text]) => [`home/.hermes/${path}`, text]))
    const world = makeWorld(inHome, { ...bubblewrap, HERMES_HOME: undefined })
    const { sh } = world.library({ cwd: world.path("home/.hermes/workspace") })
    expect((await sh("cat note ../token.json ../config.yaml; touch made", { yolo: true })).stdout).toBe(
      "here\ngranted\n"
    )
    expect(world.exists("home/.hermes/workspace/made")).toBe(true)
  })

  it("reports an unknown outcome when it is killed, runs nothing twice, and is made anew", async () => {
    const world = makeWorld({}, bubblewrap)
    const { sh, refusal } = world.library()
    const job = sleeper()
    const lost = refusal(`echo ran >>log; ${job.command}`)
    await eventually(() => job.count() === 1)
    const bwrap = processes().find(({ parent, argv }) => parent === process.pid && argv.includes(world.path("project")))
    process.kill(bwrap.pid, "SIGKILL")
    expect(await lost).toMatchObject({ _tag: "OutcomeUnknown" })
    expect((await sh("cat log; touch ~/marker")).stdout).toBe("ran\n")
    expect([job.count(), world.exists("home/marker")]).toEqual([0, false])
  })
})

it.skipIf(!bubblewrap)("starts while another program's sockets come and go", async () => {
  const world = makeWorld({}, bubblewrap)
  let [count, server] = [0, createServer()]
  const churn = setInterval(() => {
    server.close()
    server = createServer().listen(world.path(`home/${count++}.sock`))
  }, 5)
  try {
    for (let run = 0; run < 3; run++)
      expect(await world.hermes("exec", "--", "true")).toMatchObject({ status: 0, stderr: "" })
  } finally {
    clearInterval(churn)
    server.close()
  }
})
