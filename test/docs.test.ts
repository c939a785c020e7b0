import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import * as Either from "effect/Either"
import { expect, inject, it } from "vitest"
import { draw, record } from "../scripts/picture.js"
import { referencePages } from "../scripts/referencePages.js"
import { root } from "../src/cli/commands.js"
import { route } from "../src/cli/route.js"
import { inputFrom, managedFrom } from "../src/domain/policy/fromTexts.js"
import { bubblewrap, makeWorld } from "./support/world.js"

const read = (path) => fs.readFileSync(path, "utf8")

it.each(Object.entries(referencePages))("%s is as `npm run docs` writes it", (path, text) => {
  expect(read(path)).toBe(text)
})

it.skipIf(!bubblewrap)("the guide's picture is what a run shows now, as `npm run picture` draws it", () => {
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
const everyPage = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", ...pages]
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
  const broken = everyPage.flatMap((page) =>
    linksIn(page)
      .filter(({ target, anchor }) => !fs.existsSync(target) || (anchor && !anchorsIn(target).includes(anchor)))
      .map((link) => ({ page, ...link }))
  )
  expect(broken).toEqual([])
})

it("the index links to every page", () => {
  const linked = ["docs/README.md", ...linksIn("docs/README.md").map(({ target }) => target)]
  expect(pages.filter((page) => !linked.includes(page))).toEqual([])
})

it("each page that the sources name exists", () => {
  const named = ["src", "scripts"]
    .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    // A rule's examples name the files of an imagined project.
    .filter((file) => file.endsWith(".ts") && !file.includes("/approvals/rules/"))
    .flatMap((file) => Array.from(read(file).matchAll(/\bdocs\/[\w/-]+\.md/g), ([page]) => ({ file, page })))
  expect(named.filter(({ page }) => !fs.existsSync(page))).toEqual([])
  expect(named.length).toBeGreaterThan(3)
})

const blocksOf = (language) =>
  everyPage.flatMap((page) =>
    Array.from(read(page).matchAll(/^ *```(\w*)\n(.*?)^ *```/gms))
      .filter(([, tag]) => tag === language)
      .map(([, , text]) => ({ page, text }))
  )

const scripts = [
  ...blocksOf("sh"),
  ...blocksOf("console").map(({ page, text }) => ({ page, text: text.match(/(?<=^\$ ).*/gm).join("\n") }))
]

it("each shell example is valid bash", () => {
  const faults = scripts
    .map(({ page, text }) => ({ page, fault: spawnSync("bash", ["-n"], { input: text, encoding: "utf8" }).stderr }))
    .filter(({ fault }) => fault !== "")
  expect(faults).toEqual([])
})

/** The arguments of each `hermes` command in a line of shell. */
const callsIn = (line) => {
  const commands = [[]]
  for (const [word] of line.matchAll(/#.*|[|&;<>()]|(?:'[^']*'|"[^"]*"|[^\s|&;<>()'"])+/g)) {
    if (/^[#|&;<>()]/.test(word)) commands.push([])
    else commands.at(-1).push(word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"))
  }
  return commands
    .map((words) => words.slice(words.findIndex((word) => !/^(sudo$|\w+=)/.test(word))))
    .flatMap(([program, ...argv]) => (program === "hermes" ? [argv] : []))
}

const faultsIn = (line) =>
  callsIn(line).flatMap((argv) =>
    Either.match(route(root, argv), { onLeft: ({ message }) => [message], onRight: () => [] })
  )

it("a wrong command line is noticed, wherever it stands in a line", () => {
  expect(faultsIn("echo 'a | b' | sudo A=1 hermes audit --sinse 2h")).toHaveLength(1)
  expect(faultsIn("hermes config sett a b && hermes config set a")).toHaveLength(2)
  expect(faultsIn("hermes config set a 'b c' > out # hermes nonsense")).toEqual([])
})

it("each `hermes` command in an example parses", () => {
  const inBlocks = scripts.flatMap(({ page, text }) =>
    faultsIn(text.replace(/\n/g, "\n;")).map((fault) => ({ page, fault }))
  )
  // Prose may name a command without its arguments. The reference's usage lines come from the command table itself.
  const inProse = everyPage
    .filter((page) => page !== "docs/reference/commands.md")
    .flatMap((page) =>
      Array.from(prose(page).matchAll(/`([^`]+)`/g))
        .flatMap(([, span]) => faultsIn(span.replace("guard AGENT", "guard claude")))
        .filter((fault) => !/^\S+ (is missing|needs \S+)\./.test(fault))
        .map((fault) => ({ page, fault }))
    )
  expect([...inBlocks, ...inProse]).toEqual([])
})

it("each YAML config example resolves with no problem or warning", () => {
  // A first line of `# NAME.yaml` marks another kind of file.
  const examples = blocksOf("yaml").filter(({ text }) => !/^# (?!config\.)\S+\.yaml\n/.test(text))
  const findings = examples.flatMap(({ page, text }) => {
    const env = Array.from(text.matchAll(/\$\{([A-Z_]+)\}/g), ([, name]) => `${name}=an-example-value\n`).join("")
    const { resolution } = /\/(administrator|managed-policy)\.md$/.test(page)
      ? inputFrom("default", {}, managedFrom({ config: text, env }))
      : inputFrom("default", { config: text, env }, managedFrom(undefined))
    return [...resolution.problems, ...resolution.warnings].map(({ message }) => ({ page, message }))
  })
  expect(findings).toEqual([])
  expect(examples.length).toBeGreaterThan(10)
})
