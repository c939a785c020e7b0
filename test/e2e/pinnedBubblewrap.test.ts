/** The shortest managed policy, and a day's ordinary work under it. */
import { dirname } from "node:path"
import { describe, expect, it } from "vitest"
import { inRepository } from "../support/project.js"
import { bubblewrap } from "../support/world.js"

const files = {
  "managed/config.yaml": "terminal:\n  backend: bubblewrap\n",
  "project/.gitignore": "*.tgz\n",
  "project/packages/sum/package.json": JSON.stringify({
    name: "sum",
    version: "1.0.0",
    scripts: { test: "node --test" }
  }),
  // npm would otherwise ask its registry for a newer npm.
  "project/packages/sum/.npmrc": "update-notifier=false\n",
  "project/packages/sum/index.js": "exports.sum = (a, b) => a + b\n",
  "project/packages/sum/index.test.js": `require("node:test")("adds", () => require("node:assert").equal(require("./index.js").sum(1, 2), 3))\n`
}

describe.skipIf(bubblewrap === undefined)("under a pin of bubblewrap alone", () => {
  it("commits, tests and packs in a project's subfolder, from an empty home, with no prompt and no error", async () => {
    const untracked = { "project/packages/sum/.env": "TOKEN=hidden\n", "project/packages/sum/README.md": "Adds.\n" }
    const { start, path, host, exists } = inRepository("bubblewrap", { files, untracked })
    const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HERMES_HOME: undefined, TERMINAL_ENV: undefined }
    const exec = (command) => start(["exec", "--", command], { cwd: path("project/packages/sum"), env }).done
    for (const command of ["git add . && git commit -qm 'Add a README'", "npm test", "npm pack --loglevel=warn"])
      expect(await exec(command)).toMatchObject({ status: 0, stderr: "" })
    expect(host("git log -1 --format=%s --name-only")).toBe("Add a README\n\npackages/sum/README.md\n")
    expect(host("tar tf packages/sum/sum-1.0.0.tgz | sort | tr '\\n' ' '")).toBe(
      "package/README.md package/index.js package/index.test.js package/package.json "
    )
    expect(host("git status -s; ls -A . ../home")).toBe(
      "?? packages/sum/.env\n.:\n.git\n.gitignore\npackages\nsrc\n\n../home:\n.hermes\n"
    )
    expect([(await exec("touch ~/marker")).status, exists("home/marker")]).toEqual([1, false])
  })

  it("says so when git succeeds and leaves a protected file as it was", async () => {
    const { hermes, host } = inRepository("bubblewrap", { files: { ...files, "project/.vscode/settings.json": "{}" } })
    host("git switch -qc other && echo 1 > .vscode/settings.json && git commit -qam Other && git switch -q -")
    const { stderr } = await hermes("exec", "--", "git switch other; true")
    expect(stderr).toMatch(/\nhermes: the sandbox keeps \.vscode read-only.* do not commit it/)
    expect((await hermes("exec", "--", "touch ~/marker; true")).stderr).not.toContain("hermes:")
  })
})
