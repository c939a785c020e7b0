import { execFileSync } from "node:child_process"
import { describe, expect, it } from "vitest"
import {
  configChanges,
  formatGitConfig,
  isPlainEntry,
  parseGitConfig
} from "../../src/domain/sandbox/project/gitConfig.js"
import { mergePackedRefs, namesProgram, roleOf } from "../../src/domain/sandbox/project/gitFiles.js"
import { objectionTo } from "../../src/domain/sandbox/project/objections.js"
import { grantMatcher } from "../../src/domain/sandbox/project/protectedPaths.js"

describe("a project's directory", () => {
  const landmarks = {
    homes: ["/home/me", "/var/lib/ci"],
    hidden: ["/home/me/.hermes"],
    workspace: "/home/me/.hermes/workspace"
  }
  const refusals = (directory) =>
    [false, true].map((isPinned) => objectionTo(directory, { ...landmarks, isPinned }) !== undefined)

  it.each([
    "/",
    "/home",
    "/home/me",
    "/home/other",
    "/Users/other",
    "/root",
    "/var/lib",
    "/tmp",
    "/home/me/.hermes/skills"
  ])("is never %s", (directory) => expect(refusals(directory)).toEqual([true, true]))

  it.each(["/etc/nginx", "/usr/local", "/var/lib/docker", "/opt", "/private/etc", "/run/user/1000"])(
    "is not %s under a pin",
    (directory) => expect(refusals(directory)).toEqual([false, true])
  )

  it.each([
    "/home/me/app",
    "/srv/app",
    "/var/www/app",
    "/usr/src/app",
    "/var/lib/ci/job",
    "/home/me/.hermes/workspace/a"
  ])("may be %s", (directory) => expect(refusals(directory)).toEqual([false, false]))
})

describe("git's files from a sandbox", () => {
  const host = [["remote.origin.url", "https://example.com/a"]]
  const passing = (remote, merge, branch = "a/b.c") =>
    configChanges([], Object.entries({ [`branch.${branch}.remote`]: remote, [`branch.${branch}.merge`]: merge }), host)
      .upstreams.length

  it("pass an upstream only with a remote of the host's and a valid ref", () => {
    expect([passing("origin", "refs/heads/a"), passing(".", "refs/heads/a")]).toEqual([2, 2])
    for (const remote of ["other", "https://example.com/b", "--upload-pack=a"])
      expect(passing(remote, "refs/heads/a")).toBe(0)
    for (const merge of ["--exec=a", "refs/heads/a\n[core]", "refs/heads/a:b", "refs/../a"])
      expect(passing("origin", merge)).toBe(0)
    expect(passing("origin", "refs/heads/a", 'a"]\n[core')).toBe(0)
  })

  it("pass the removal of an upstream", () => {
    expect(configChanges([["branch.a.remote", "origin"], ...host], [], host)).toEqual({
      upstreams: [["branch.a.remote", undefined]],
      withheld: ["remote.origin.url"]
    })
  })

  it("keep a new repository's plain config, as git reads it", () => {
    const config = [
      ["core.bare", "false"],
      ['remote.a".b.url', 'x"\\\n[core] pager=a']
    ]
    const listing = execFileSync("git", ["config", "-f", "-", "-lz"], {
      input: formatGitConfig(config),
      encoding: "utf8"
    })
    expect(parseGitConfig(listing)).toEqual(config)
    const others = [
      ["core.pager", "a"],
      ["include.path", "a"],
      ["remote.a.url", "ext::a"],
      ["submodule.a.update", "!a"]
    ]
    expect([...config, ...others].filter(isPlainEntry)).toEqual(config)
  })

  it("copy out no name that a Mac takes for the config, and no operation with a strategy of its own", () => {
    expect(["CONFIG", "COMMONDIR", "HOOKS", "ORIG_HEAD"].map(roleOf)).toEqual(["other", "other", "other", "data"])
    expect([namesProgram("strategy", "ort\n"), namesProgram("strategy", "a/../b\n")]).toEqual([false, true])
    expect(["ort", "a/../b"].map((name) => namesProgram("opts", `[options]\n\tstrategy = ${name}\n`))).toEqual([
      false,
      true
    ])
  })

  it("merge packed refs, and keep the host's where both changed one", () => {
    const merged = mergePackedRefs("1 a\n1 b\n1 c\n", "# sorted\n1 a\n2 b\n1 c\n2 d\n^5\n", "3 b\n3 c\n3 e\n")
    expect(merged).toBe("2 b\n3 c\n2 d\n^5\n3 e\n")
  })
})

it("grants a secret file by its name at any depth, or by its path", () => {
  const paths = [".env", "api/.env", "api/a.key", "a.key"]
  expect(paths.filter(grantMatcher([".env", "api/*.key"]))).toEqual([".env", "api/.env", "api/a.key"])
  expect(paths.filter(grantMatcher(["./.env"]))).toEqual([".env"])
})
