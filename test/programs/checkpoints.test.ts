/** What a survey of a real disk makes of a command. Every command here is only judged. */
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { withProfile } from "../../src/index.js"
import { makeJudge } from "../../src/programs/approvals/makeJudge.js"
import { gitIn, repositoryWorld } from "../support/trees.js"

const judgeIn =
  ({ runtime }) =>
  async (command) => {
    const judged = Effect.flatMap(makeJudge(false), (judge) => judge(command))
    const { verdict, open } = await runtime.runPromise(withProfile()(judged))
    return [verdict, ...open.flatMap(({ stake }) => stake ?? [])].join(": ")
  }

const check = async (world, cases, options) => {
  const judge = judgeIn(world.library(options))
  const found = {}
  for (const command of Object.keys(cases)) found[command] = await judge(command)
  const expected = Object.entries(cases).map(([command, text]) => [
    command,
    text instanceof RegExp ? expect.stringMatching(text) : text
  ])
  expect(found).toEqual(Object.fromEntries(expected))
}

const loses = (...names) =>
  `ask: It would lose ${names.length} file${names.length > 1 ? "s" : ""} with uncommitted changes: ${names.join(", ")}.`

const project = () =>
  repositoryWorld(
    {
      ".gitignore": "node_modules\ndata\ndist\nout\n*.pyc\n",
      "src/a.ts": "a",
      "src/b.ts": "b",
      "docs/guide.md": "g",
      "lib/__pycache__/kept.txt": "k",
      "sub/.claude/settings.json": "{}"
    },
    {
      "src/a.ts": "edited",
      "notes/todo.md": "n",
      "notes/a b.tmp": "n",
      "data/dev.sqlite": "d",
      "dist/main.js": "m",
      "out/results.db": "r",
      "build/main.js": "m",
      "node_modules/x/index.js": "x",
      "lib/__pycache__/new.txt": "n",
      "docs/x.pyc": "p",
      ".venv/pyvenv.cfg": "",
      "env/settings.py": "s"
    }
  )

describe("judging by what would be lost", () => {
  it("allows what is absent, rebuildable or committed, and names earlier work", async () => {
    await check(project(), {
      "rm -rf nothing": "allow",
      "rm -rf node_modules .venv": "allow",
      "rm -rf node_modules/x": "allow",
      "rm -rf docs dist": "allow",
      "npx rimraf docs": "allow",
      "rm -rf src": loses("src/a.ts"),
      "rm -rf data": loses("data/dev.sqlite"),
      "rm -rf out": loses("out/results.db"),
      "rm -rf build": loses("build/main.js"),
      "rm -rf env": loses("env/settings.py"),
      "rm -rf lib": loses("lib/__pycache__/new.txt"),
      "rm -rf d*": loses("data/dev.sqlite"),
      "rm -rf {docs,dist}": "allow",
      ": > data/dev.sqlite": loses("data/dev.sqlite"),
      "shred -u src/b.ts": "allow",
      "rm -rf .git": /repository's own files: \.git/,
      "rm -rf .git/refs": /repository's own files/,
      "rm -rf sub": /an agent's own files: sub\/\.claude\/settings\.json/,
      "rm -rf ~/missing": /^ask: No checkpoint reaches outside/,
      "rm -rf /srv/missing/deeper": /^ask/
    })
  })

  it("follows find, xargs and inline programs", async () => {
    await check(project(), {
      "find . -name '*.pyc' -delete": "allow",
      "find . -name __pycache__ -type d -exec rm -rf {} +": loses("lib/__pycache__/new.txt"),
      "find . -name '*.pyc' -o -name '*.sqlite' -delete": loses("data/dev.sqlite"),
      "find src -type f ! -name a.ts -delete": "allow",
      "find docs -type f | xargs rm": "allow",
      "find notes -name '*.tmp' | xargs rm": /would be split/,
      "find docs -type f | grep x | xargs rm": "ask",
      "find docs -fprint list -delete": "ask",
      "find docs -type f -exec rm {}.bak ';'": "ask",
      "ls | xargs rm -r": "ask",
      "python3 -c \"import shutil; shutil.rmtree('docs')\"": "allow",
      "python3 -c \"import shutil, os; d = os.path.join('docs', 'x'); shutil.rmtree(d)\"": "allow",
      "node -e \"fs.rmSync('data', { recursive: true })\"": loses("data/dev.sqlite"),
      "python3 -c \"import os, shutil; os.chdir('notes'); shutil.rmtree('docs')\"": "ask",
      "python3 -c \"d = 'docs'\nfor d in names: shutil.rmtree(d)\"": "ask",
      "python3 -c \"d = 'docs'\nd += x\nshutil.rmtree(d)\"": "ask",
      "python3 -c \"shutil.rmtree('docs'); db.drop_all()\"": "ask",
      "python3 -c \"shutil.move('notes', 'docs'); shutil.rmtree('docs')\"": /moves or links/,
      "python3 -c \"subprocess.run('rm -rf docs', shell=True, cwd=other)\"": "ask"
    })
  })

  it("knows what each git command would overwrite", async () => {
    const world = project()
    await check(world, {
      "git checkout src/b.ts": "allow",
      "git checkout -- docs": "allow",
      "git checkout src/a.ts": loses("src/a.ts"),
      "git checkout src": loses("src/a.ts"),
      "git -C docs checkout ../src": loses("src/a.ts"),
      "git checkout docs": "allow",
      "git checkout -b src": "allow",
      "git checkout feature/a": "allow",
      "git -C src restore .": loses("src/a.ts"),
      "git checkout main -- 'src/*.ts'": loses("src/a.ts"),
      "git reset --hard": loses("src/a.ts"),
      "git clean -fd docs": "allow",
      "git clean -fd notes/todo.md": loses("notes/todo.md"),
      "git clean -fdX data": loses("data/dev.sqlite"),
      "git checkout src/b.ts && git add -A": "allow",
      "git add -A && git checkout HEAD -- notes": "ask",
      "git stash pop; git checkout src/b.ts": /^ask/,
      "git -c core.worktree=.. checkout src/b.ts": "ask",
      "GIT_DIR=../other git checkout src/b.ts": "ask",
      "git checkout --pathspec-from-file=list": "ask",
      "git stash drop": "ask"
    })
    world.git("branch", "src")
    await check(world, { "git checkout src": "allow" })
    world.git("commit", "-qam", "two")
    world.git("update-index", "--assume-unchanged", "src/b.ts")
    world.put({ "src/b.ts": "hidden from git" })
    await check(world, {
      "git checkout src/b.ts": loses("src/b.ts"),
      "git reset --hard HEAD~1": /1 commit that no other branch holds/
    })
  })

  it("asks wherever the line could destroy something else than it seems to", async () => {
    const world = project()
    fs.symlinkSync("data", world.path("project/link"))
    fs.symlinkSync("../notes", world.path("project/docs/up"))
    fs.symlinkSync(world.path("home"), world.path("project/away"))
    world.git("add", "link", "docs/up", "away")
    world.git("commit", "-qm", "links")
    await check(world, {
      "rm -rf link": "allow",
      "rm -rf link/": loses("data/dev.sqlite"),
      "rm -rf docs/up/../data": loses("data/dev.sqlite"),
      "rm -rf away/x": /outside the project/,
      "mv notes docs && rm -rf docs": /moves or links/,
      "mv notes new && rm -rf new": /moves or links/,
      "ln -s data new; rm -rf new/": /^ask/,
      "cd docs; rm -rf data": "allow",
      "cd missing && rm -rf data": "allow",
      "cd missing; rm -rf data": loses("data/dev.sqlite"),
      "cd missing && true; git checkout src/a.ts": loses("src/a.ts"),
      "rm -rf docs; cd docs; rm -rf data": loses("data/dev.sqlite"),
      'rm "$(cat list)"; rm -rf docs': /not known yet/,
      'rm -rf "docs/$(cat name)"': "ask",
      "rm -rf $(ls -A docs)": "ask",
      "shopt -s dotglob; rm -rf docs/*": "ask",
      'for f in data.*; do rm -rf "${f%.*}"; done': "ask",
      "sudo rm -rf docs": /^ask/,
      "ssh host rm -rf docs": "ask",
      "pnpm -r exec rm -rf docs": "ask",
      "yarn workspaces foreach -A exec rm -rf docs": "ask",
      "rm -rf docs && git push --force": "ask"
    })
  })

  it("asks where the line first renames, compresses or links something into what it destroys", async () => {
    await check(project(), {
      "gzip notes/todo.md; rm -rf notes/*.gz": /moves or links/,
      "xz data/dev.sqlite && find . -name '*.xz' -delete": /moves or links/,
      "gunzip old.gz; rm -rf old": /moves or links/,
      "gzip -k notes/todo.md; rm -rf notes/*.gz": "allow",
      "gzip notes/todo.md; rm -rf docs": "allow",
      "rename notes gone notes; rm -rf gone": /moves or links/,
      "git mv src/a.ts docs; rm -rf docs": /moves or links/,
      "git mv src/a.ts src/c.ts; rm -rf docs": "allow",
      "rm -rf docs; mv notes/todo.md new; rm new": /moves or links/,
      "rm -rf docs; ln -s notes new; rm new/todo.md": /moves or links/,
      "rm -rf docs; rm new; mv notes/todo.md new": "allow",
      "rm -rf new && mkdir new && ln -s ../notes new/notes": "allow",
      "for n in 1 2; do rm -rf new/; ln -s notes new; done": /moves or links/
    })
  })

  it("follows a cd after source and set -u, and no variable past a sourced script", async () => {
    await check(project(), {
      "source .venv/bin/activate && cd docs && rm -rf data": "allow",
      "set -euo pipefail; cd docs; rm -rf data": "allow",
      "CDPATH=/srv; cd docs && rm -rf data": /^ask/,
      "! cd missing && rm -rf data": loses("data/dev.sqlite"),
      "d=docs; source settings.sh; rm -rf $d": "ask",
      "source settings.sh; d=docs; rm -rf $d $PWD/dist": "allow"
    })
  })

  it("lets git look, fetch and pop a stash on the same line, unless that could change what is lost", async () => {
    const world = project()
    await check(world, {
      "git config user.name; git merge-base HEAD main; git fetch; git checkout -- docs": "allow",
      "git config core.worktree ..; git checkout -- docs": "ask",
      "git fetch; git checkout origin/main -- docs": "ask",
      "git stash; make; git stash pop; rm -rf docs": "allow"
    })
    world.git("stash", "-u")
    await check(world, {
      "git stash pop; rm -rf docs": "allow",
      "git stash pop; rm -rf src": /pops a stash, which may hold src\/a\.ts/,
      "git stash pop; rm -rf notes/t*": /pops a stash, which may hold .*notes\/todo\.md/
    })
  })

  it("runs no hook, filter or fsmonitor of the repository, and leaves its index alone", async () => {
    const world = repositoryWorld({ ".gitattributes": "* filter=f.x diff=d\n", "d/a": "a" })
    const marker = `touch ${world.path("ran")}`
    world.write("project/.git/hooks/post-index-change", `#!/bin/sh\n${marker}\n`)
    fs.chmodSync(world.path("project/.git/hooks/post-index-change"), 0o755)
    for (const key of ["core.fsmonitor", "filter.f.x.clean", "filter.f.x.process", "diff.d.textconv"])
      world.git("config", key, marker)
    world.git("config", "filter.f.x.required", "true")
    world.put({ "d/a": "a" })
    const index = world.read("project/.git/index")
    await check(world, {
      "rm -rf d": "allow",
      "git reset --hard": "allow",
      "git checkout main -- d": "allow",
      "git clean -fd": "allow"
    })
    await world.library().sh("true")
    expect([world.exists("ran"), world.read("project/.git/index"), world.exists("hermes/checkpoints")]).toEqual([
      false,
      index,
      false
    ])
  })

  it("asks the repository that a file is in, and needs none", async () => {
    const world = repositoryWorld({}, { "inner/clean/a": "a", "inner/dirty/a": "a" })
    const git = gitIn(world.path("project/inner"))
    git("init", "-q")
    git("add", "clean")
    git("commit", "-qm", "one")
    await check(world, {
      "rm -rf inner/clean": "allow",
      "rm -rf inner/dirty": loses("inner/dirty/a"),
      "rm -rf inner": /repository's own/
    })
    world.write("plain/node_modules/a", "a")
    world.write("plain/notes/a", "a")
    await check(
      world,
      { "rm -rf node_modules": "allow", "rm -rf notes": loses("notes/a") },
      { cwd: world.path("plain") }
    )
  })

  it.each(["checkpoints: {enabled: false}", "terminal: {backend: ssh, ssh_host: example.test, ssh_user: a}"])(
    "leaves every finding to ask with %s",
    async (config) => {
      await check(repositoryWorld({ "d/a": "a" }, {}, { config }), {
        "rm -rf nothing": "ask",
        "git checkout d/a.ts": "ask"
      })
    }
  )
})
