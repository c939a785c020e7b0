/** What a sandbox can do to a project of the host's, with the real git on both sides. */

import * as fs from "node:fs"
import { describe, expect, it } from "vitest"
import { inRepository, succeeding } from "../../support/project.js"
import { itOnce } from "../../support/size.js"
import { bubblewrap, docker, eventually, sleeper } from "../../support/world.js"

const lines = (text) => text.split("\n").filter(Boolean)

const secrets = { "project/.env": "hidden-1\n", "project/config/master.key": "hidden-2\n" }

const addRemote = "git init -q --bare remote.git; echo remote.git >>.git/info/exclude; git remote add origin remote.git"

for (const [backend, server] of Object.entries({ bubblewrap, docker })) {
  describe.skipIf(server === undefined)(`a project on ${backend}`, () => {
    const itHere = itOnce(backend === "bubblewrap")
    it("lets git add, commit, switch and push, and gives the host's config the upstream alone", async () => {
      const { host, exec, read } = inRepository(backend, { untracked: secrets })
      host(addRemote)
      const config = read("project/.git/config")
      const result = await exec(`set -e; echo b >b.txt; git add .; git commit -qm two; git switch -qc topic
        git config core.fsmonitor 'touch ran #'; git -c core.fsmonitor= push -qu origin topic
        git config branch.main.remote 'ext::touch ran'; git config branch.main.merge refs/heads/main`)
      expect(result).toMatchObject({
        status: 0,
        stderr: expect.stringMatching(/core\.fsmonitor.* stays in the sandbox/)
      })
      expect(read("project/.git/config")).toBe(
        `${config}[branch "topic"]\n\tremote = origin\n\tmerge = refs/heads/topic\n`
      )
      expect(lines(host("git status -sb"))).toEqual(["## topic...origin/topic", "?? .env", "?? config/"])
      expect(lines(host("git ls-tree -r --name-only origin/topic"))).toEqual(["b.txt", "src/a.txt"])
    })

    it("keeps all that runs on the host from being changed, made or moved, and leaves nothing behind", async () => {
      const files = { "project/.claude/settings.json": "{}", "project/src/.vscode/tasks.json": "{}" }
      const { exec, listing, host } = inRepository(backend, { files })
      const before = listing()
      const denied = [
        ...[".git/hooks/pre-commit", ".claude/settings.json", ".claude/settings.local.json", ".mcp.json"],
        ...[".hermes/rules.yaml", ".codex/config.toml", ".github/hooks/a.json", "src/.vscode/tasks.json"]
      ].map((path) => `mkdir -p $(dirname ${path}) && echo x >${path}`)
      const moves = [".git", ".git/hooks", ".claude", ".github", "src"].map((path) => `mv ${path} ${path}-moved`)
      const allowed = "mkdir .github/workflows && rmdir .github/workflows"
      const result = await exec(succeeding([...denied, ...moves, "mkdir .git/modules/a", allowed]))
      expect(lines(result.stdout)).toEqual([allowed])
      const redirected = await exec("for name in commondir config.worktree CONFIG HEAD; do echo x >.git/$name; done")
      expect(redirected.stderr).toMatch(/commondir.*was undone/)
      expect(listing()).toBe(before)
      expect(host("git status -sb")).toBe("## main\n")
    })

    it("hides untracked secret files unless they are granted, and stages none", async () => {
      const { exec, host, read } = inRepository(backend, {
        files: { "project/test/fixture.key": "tracked\n" },
        untracked: { ...secrets, "project/.env.local": "granted\n", "project/.env.example": "sample\n" },
        terminal: { project_secret_files: [".env.l*"] }
      })
      const forced = ["git add -f .env", "ln .env copy", "mv config moved"]
      const result = await exec(`cat .env config/master.key test/fixture.key .env.local .env.example 2>/dev/null
        ${succeeding(forced)}; git add . && git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),.env`)
      expect([result.status, ...lines(result.stdout)]).toEqual([0, "tracked", "granted", "sample"])
      expect(lines(host("git diff --cached --name-only"))).toEqual([".env.example", ".env.local"])
      expect(read("project/.env")).toBe("hidden-1\n")
    })

    itHere("does not hide the sample keys of installed packages", async () => {
      const samples = ["node_modules/ssh2/test/id_rsa", ".venv/lib/python3.12/site-packages/a/test.key"]
      const untracked = Object.fromEntries(samples.map((path) => [`project/${path}`, "sample\n"]))
      const { stdout } = await inRepository(backend, { untracked }).exec(`cat ${samples.join(" ")}`)
      expect(lines(stdout)).toEqual(["sample", "sample"])
    })

    itHere("protects submodules, those that are not checked out too, and lets git commit in them", async () => {
      const { exec, host, read, exists } = inRepository(backend)
      host(`git clone -q . ../library; for name in one two; do git -c protocol.file.allow=always submodule -q add ../library $name; done
        git commit -qm modules; git submodule -q deinit two`)
      const config = read("project/.git/modules/one/config")
      const denied = ["echo x >one/.git", "mv one moved", "touch .git/modules/one/hooks/a", "git init -q two"]
      const result = await exec(`${succeeding([...denied, "touch .git/modules/two/config"])}; set -e; cd one
        git config user.name B; git config user.email b@example.com; echo b >b; git add b; git commit -qm inner
        echo x >../.git/modules/one/commondir; rm ../.git/modules/one/commondir; cd ..; git commit -qam outer`)
      expect(result).toMatchObject({ status: 0, stdout: "" })
      expect([read("project/.git/modules/one/config"), exists("project/two/.git")]).toEqual([config, false])
      expect(host("git status -s; git log -1 --format=%s; git -C one log -1 --format=%s")).toBe("outer\ninner\n")
    })

    itHere("has mount points that git does not see, and removes them after a kill, with the commit kept", async () => {
      const { begin, host, exists } = inRepository(backend)
      const job = sleeper()
      const { child } = begin(`git switch -qc topic; echo b >b; git add b; git commit -qm two; ${job.command}`)
      await eventually(() => job.count() === 1 && host("git --no-optional-locks status -sb") === "## topic\n")
      expect(exists("project/.claude")).toBe(true)
      child.kill("SIGKILL")
      await eventually(() => host("ls -A") === ".git\nb\nsrc\n" && !exists("project/.git/modules"))
      expect([job.count(), host("git log --format=%s")]).toEqual([0, "two\none\n"])
    })

    it("starts anew when the host replaces a hidden file or adds one", async () => {
      const { library, host } = inRepository(backend, { untracked: secrets })
      const { sh, warnings } = library()
      expect((await sh("cd src; touch /tmp/mark; echo own >../made.key; cat ../made.key", { yolo: true })).stdout).toBe(
        "own\n"
      )
      expect([(await sh("ls /tmp/mark")).exitCode, warnings]).toEqual([0, []])
      for (const [change, name] of [
        ["echo hidden-3 >new; mv new .env", ".env"],
        ["echo hidden-4 >.dev.vars", ".dev.vars"]
      ]) {
        host(change)
        expect((await sh(`cat ../${name}; cat a.txt`, { yolo: true })).stdout).toBe("a\n")
      }
      expect(warnings).toEqual([expect.stringContaining("the sandbox was restarted")])
    })

    itHere(
      "refuses a home, a folder above one and the profiles, also through a link, and takes the workspace",
      async () => {
        const { exec, path, exists } = inRepository(backend, { untracked: { "hermes/workspace/note": "here\n" } })
        fs.symlinkSync(path("home"), path("link"))
        const causes = { link: "it is a home directory", ".": "it is a home directory", hermes: "the sandbox hides" }
        for (const [directory, cause] of Object.entries(causes)) {
          const stderr = expect.stringMatching(`cannot work in .*: ${cause}.*--cwd`)
          expect(await exec("touch marker", { flags: ["--cwd", path(directory)] })).toMatchObject({
            status: 125,
            stderr
          })
        }
        const result = await exec("cat note ../config.yaml; touch made; git init -q", { cwd: "hermes/workspace" })
        expect(result).toMatchObject({ stdout: "here\n", stderr: expect.stringContaining("makes no .git") })
        expect(["made", ".git"].map((name) => exists(`hermes/workspace/${name}`))).toEqual([true, false])
      }
    )
  })
}

describe.skipIf(docker === undefined)("a persistent container on a project", () => {
  it("is kept with its mount points until it stops, and is restarted if they were replaced", async () => {
    const { exec, host, hermes, exists } = inRepository("docker", {
      terminal: { docker_persist_across_processes: true }
    })
    await exec("touch /tmp/mark /installed")
    const probe = succeeding(["test -e /tmp/mark", "test -e /installed", "touch .claude/settings.json"])
    expect(lines((await exec(probe)).stdout)).toEqual(["test -e /tmp/mark", "test -e /installed"])
    host("rmdir .claude")
    expect(lines((await exec(probe)).stdout)).toEqual(["test -e /installed"])
    expect((await hermes("sandbox", "stop")).status).toBe(0)
    await eventually(() => host("ls -A") === ".git\nsrc\n" && !exists("project/.git/modules"))
  })
})

describe.skipIf(bubblewrap === undefined)("git's files between the host and a sandbox", () => {
  const open = (options) => {
    const world = inRepository("bubblewrap", options)
    const { sh, warnings, runtime } = world.library()
    const run = async (command) => {
      const { stdout, stderr, exitCode } = await sh(`set -e; ${command}`, { yolo: true })
      return exitCode === 0 ? stdout : `failed: ${stderr}`
    }
    return { ...world, run, warnings, close: () => runtime.dispose() }
  }

  it("go both ways from one command to the next, a rebase that is under way included", async () => {
    const { run, host, warnings } = open()
    host("git worktree add -q --detach ../linked")
    await run("git switch -qc topic; echo topic >src/a.txt; git commit -qam topic")
    host("git switch -q main; echo main >src/a.txt; git commit -qam main; git pack-refs --all; git config a.b c")
    expect(await run("git status -sb; git config a.b; git rebase main topic >/dev/null || :")).toBe("## main\nc\n")
    host("echo both >src/a.txt; git add .; GIT_EDITOR=true git rebase --continue")
    expect(await run("git status -sb; git log --format=%s; git branch -qD main; git stash list; git gc -q")).toBe(
      "## topic\ntopic\nmain\none\n"
    )
    expect([host("git fsck --no-dangling; git branch"), warnings]).toEqual(["* topic\n", []])
  })

  it("wait for a lock of the host's git, and then keep the refs of both sides", async () => {
    const { run, host, warnings } = open()
    await run("true")
    host("git branch from-host; git tag by-host; touch .git/packed-refs.lock .git/index.lock")
    await run("git branch from-sandbox; git pack-refs --all; echo b >b; git add b")
    host("rm .git/*.lock; git pack-refs --all; touch src/a.txt; git update-index --refresh")
    const shown = "git for-each-ref --format='%(refname:short)'; git status -s"
    expect(await run(shown)).toBe("from-host\nfrom-sandbox\nmain\nby-host\nA  b\n")
    expect([host(shown), warnings]).toEqual([await run(shown), []])
  })

  it("keep from the host a rebase that would run a command", async () => {
    const { run, exists } = open()
    await run("git commit -q --allow-empty -m two; git rebase -x false -x 'touch ran' HEAD~ >/dev/null 2>&1 || :")
    expect(exists("project/.git/rebase-merge")).toBe(false)
    expect(await run("git rebase --continue >/dev/null; ls ran")).toBe("ran\n")
  })

  it("carry no file that a link in the sandbox's copy leads to", async () => {
    const { run, path, listing, read } = open({ untracked: { "home/.ssh/key": "hidden\n" } })
    await run("true")
    const before = listing()
    await run(`ln -s ${path("home/.ssh")} .git/sequencer; ln -s ${path("home/.ssh/key")} .git/MERGE_MSG
      ln -s ${path("home/.ssh/key")} .git/logs/refs/heads/topic`)
    expect([listing(), read("home/.ssh/key")]).toEqual([before, "hidden\n"])
    expect(await run("ls .git")).not.toMatch(/sequencer|MERGE_MSG/)
  })

  it("leave a repository that the sandbox made with no hook and no program in its config", async () => {
    const { run, host, exists, close, warnings, path } = open()
    await run(`git clone -q . plain; git clone -q . vendor; git add vendor 2>/dev/null; touch vendor/.git/hooks/pre-commit
      git -C vendor config core.fsmonitor 'touch ${path("project/ran")} #'; echo 'gitdir: ../vendor/.git' >src/.git`)
    expect(host("git ls-files vendor; git status >/dev/null")).toBe("")
    await close()
    expect(host("git status -s vendor; git -C vendor status -sb")).toBe("A  vendor\n## main...origin/main\n")
    const left = ["ran", "vendor/.git/hooks", "src/.git", "plain/.git/hooks"].filter((each) =>
      exists(`project/${each}`)
    )
    expect([left, warnings.length]).toEqual([["plain/.git/hooks"], 3])
  })

  it("protect what the config names, and what a protected link leads to", async () => {
    const files = { "project/.husky/_/h": "", "project/shared/skills/a.md": "", "project/team.cfg": "" }
    const { run, host, read, exists } = open({ files })
    host("git config core.hooksPath .husky/_; git config include.path ../team.cfg; ln -s shared .claude")
    const steps = ["touch .husky/pre-commit", "touch team.cfg", "touch shared/settings.json", "echo new >.husky/_/h"]
    expect(await run(succeeding(steps))).toBe("echo new >.husky/_/h\n")
    await run("rm .claude; mkdir .claude; touch .claude/settings.json opencode.json")
    expect(host("readlink .claude")).toBe("shared\n")
    expect([read("project/.husky/_/h"), exists("project/opencode.json")]).toEqual(["", false])
  })

  it("keep a mount point for as long as any process needs it", async () => {
    const { run, exec, exists, close, warnings } = open()
    await run("true")
    expect((await exec("echo b >b; git add b")).status).toBe(0)
    expect(exists("project/.claude")).toBe(true)
    expect([await run("git status -s; ! touch .claude/settings.json"), warnings]).toEqual(["A  b\n", []])
    await close()
    expect(exists("project/.claude")).toBe(false)
  })

  it("stage no loss of a tracked file that a setting hides", async () => {
    const files = { "project/private/a": "hidden\n", "project/notes": "hidden\n" }
    const { run, host } = open({ files, terminal: { bubblewrap_hidden_paths: ["private", "notes"] } })
    expect(await run("cat private/a notes || :; echo b >b; git add .; git commit -qam two")).toBe("")
    expect(host("git status -s; git ls-files -t")).toBe("H b\nH notes\nH private/a\nH src/a.txt\n")
  })
})

describe.skipIf(bubblewrap === undefined)("bubblewrap's project", () => {
  it("is the linked worktree with its git directory, and not the main one", async () => {
    const { exec, host, path, read } = inRepository("bubblewrap")
    host("git worktree add -q ../linked; git init -q --bare ../linked/remote.git; echo remote.git >>.git/info/exclude")
    host(`git remote add origin ${path("linked/remote.git")}`)
    const denied = ["echo x >../.git", `touch ${path("project/.git/hooks/a")}`]
    const result = await exec(
      `${succeeding(denied)}; echo b >b && git add . && git commit -qm two && git push -qu origin HEAD >/dev/null
      touch ${path("project/made")}; echo /elsewhere >"$(git rev-parse --git-dir)/commondir"`,
      { cwd: "linked/src" }
    )
    expect(result).toMatchObject({ status: 0, stdout: "" })
    expect(host("git status -sb; git log -1 --format=%s", "linked")).toBe("## linked...origin/linked\ntwo\n")
    expect([host("git status -sb"), read("project/.git/worktrees/linked/commondir")]).toEqual(["## main\n", "../..\n"])
  })

  it("is the working directory where the repository is the home, or a .git only claims one", async () => {
    const untracked = { "home/work/a": "", "other/.git": "gitdir: ../project/.git\n" }
    const { exec, host, path } = inRepository("bubblewrap", { untracked })
    host("git init -q", "home")
    const steps = [
      "touch ~/made",
      "touch ~/.git/objects/made",
      `touch ${path("project/.git/objects/made")}`,
      "touch made"
    ]
    for (const cwd of ["home/work", "other"])
      expect((await exec(succeeding(steps), { cwd })).stdout).toBe("touch made\n")
  })
})
