import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { expect, inject, it } from "vitest"
import { draw, record } from "../scripts/picture.js"
import { referencePages } from "../scripts/referencePages.js"
import { bubblewrap, makeWorld } from "./support/world.js"

const read = (path) => fs.readFileSync(path, "utf8")

it.each(Object.entries(referencePages))("%s is as `npm run docs` writes it", (path, text) => {
  expect(read(path)).toBe(text)
})

it.skipIf(!bubblewrap)("the README's picture is what a run shows now, as `npm run picture` draws it", () => {
  expect(read("docs/terminal.svg")).toBe(draw(record(inject("cli"))))
})

/** The lines of its `sh` blocks, and the commands in its tables' cells. */
const commandsIn = (page) =>
  Array.from(read(page).matchAll(/```sh\n(.*?)```|\| `(hermes [^`]*)` \|/gs)).flatMap(([, block, cell]) =>
    (block ?? cell).trim().split("\n")
  )

// The gateway runs until it is stopped, and has tests of its own.
it.each(["README.md", "docs/guides/developer.md", "docs/guides/administrator.md", "docs/guides/operator.md"])(
  "the commands of %s work in an empty home",
  (page) => {
    const world = makeWorld()
    fs.mkdirSync(world.path("bin"))
    fs.symlinkSync(inject("cli"), world.path("bin/hermes"))
    const env = { ...world.environment, PATH: `${world.path("bin")}:${process.env.PATH}` }
    const commands = commandsIn(page).filter((line) => line.startsWith("hermes ") && line !== "hermes gateway run")
    const results = commands.map((line) => ({
      line,
      ...spawnSync("bash", ["-c", line], { env, cwd: world.path("project"), encoding: "utf8" })
    }))
    expect(results.filter(({ status }) => status !== 0).map(({ line, stderr }) => `${line}: ${stderr}`)).toEqual([])
    expect(results.length).toBeGreaterThan(1)
  }
)

it("the README's other commands are npm's own, and CI runs its test command", () => {
  expect(commandsIn("README.md").filter((line) => !line.startsWith("hermes "))).toEqual([
    "npm ci && npm link",
    "npm ci && npm test"
  ])
  expect(read(".ci/run")).toMatch(/^npm ci .*^npm test$/ms)
})

const pages = fs
  .readdirSync("docs", { recursive: true, encoding: "utf8" })
  .flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))
const prose = (page) => read(page).replace(/^```.*?^```/gms, "")

/** As GitHub makes them from the headings. */
const anchorsIn = (page) =>
  Array.from(prose(page).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-")
  )

const linksIn = (page) =>
  Array.from(prose(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)]*))?\)/g), ([, path, anchor]) => ({
    target: path === "" ? page : join(dirname(page), path),
    anchor
  }))

it("each link between pages leads to a file, and to a heading in it", () => {
  const broken = ["README.md", "CONTRIBUTING.md", "SECURITY.md", ...pages].flatMap((page) =>
    linksIn(page)
      .filter(({ target, anchor }) => !fs.existsSync(target) || (anchor && !anchorsIn(target).includes(anchor)))
      .map((link) => ({ page, ...link }))
  )
  expect(broken).toEqual([])
})

it("the README links to every page", () => {
  const linked = linksIn("README.md").map(({ target }) => target)
  expect(pages.filter((page) => !linked.includes(page))).toEqual([])
})
