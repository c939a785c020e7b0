import * as fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { stringify } from "yaml"
import { fillOutline, outlineOf } from "../../../src/domain/config/files/Outline.js"
import { parseYaml } from "../../../src/domain/config/files/parseYaml.js"
import { yamlFormat } from "../../../src/domain/config/files/SourceFile.js"
import { yamlCheckingOutline, yamlWithKeptOutline } from "../../../src/layers/config/keptOutline.js"
import { fileReader } from "../../../src/layers/config/watchFile.js"
import { shellCall, understood } from "../../support/hookCalls.js"
import { cases } from "../../support/size.js"
import { makeWorld } from "../../support/world.js"

const configWith = (denied) => `# ${"A real file is mostly comments. ".repeat(40)}
model:
  api_key: "sk-first-half\\x2dsecond-half"
approvals:
  deny: &denied
    - ${denied}
display:
  again: *denied
`

const outline = "hermes/runtime/config-outline.json"

/** As a process would read it that starts a minute from now. */
const readIn = (world, startedAt = Date.now() + 60_000) =>
  Effect.runSync(fileReader(yamlFormat, world.path("hermes/config.yaml"), startedAt, yamlWithKeptOutline)())

const emptyOutline = (world) => {
  const kept = JSON.parse(world.read(outline))
  world.write(outline, JSON.stringify({ ...kept, outline: { line: 1, keys: [], values: [] } }))
}

it("gives back the tree of any file, in any style", () => {
  const style = fc.record({
    defaultStringType: fc.constantFrom("PLAIN", "QUOTE_DOUBLE", "QUOTE_SINGLE", "BLOCK_FOLDED", "BLOCK_LITERAL"),
    defaultKeyType: fc.constant("PLAIN"),
    collectionStyle: fc.constantFrom("any", "flow"),
    lineWidth: fc.constantFrom(20, 80)
  })
  const content = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3, stringUnit: "binary" }))
  fc.assert(
    fc.property(content, style, (value, options) => {
      const text = stringify(value, options)
      const { right: tree } = parseYaml("", text)
      fc.pre(tree !== undefined)
      expect(fillOutline(JSON.parse(JSON.stringify(outlineOf(tree, text))), text)).toEqual(tree)
    }),
    { seed: 1, numRuns: cases(600) }
  )
})

it("keeps a private outline with none of the file's words, and reads the same tree from it", () => {
  const world = makeWorld({ "hermes/config.yaml": configWith("make deploy") })
  const parsed = readIn(world)
  expect(world.read(outline)).not.toMatch(/half|deploy|api_key/)
  expect(fs.statSync(world.path(outline)).mode & 0o777).toBe(0o600)
  expect(readIn(world)).toEqual(parsed)
  emptyOutline(world)
  expect(readIn(world).content.entries.size).toBe(0)
})

it.each([
  ["Python's escapes", String.raw`\u043F\u0430\xE9\U0001F511\U0001F512-\u043f`, "па\u00e9🔑🔒-п"],
  ["JSON's escapes", String.raw`\ud83d\udd11\u005a\u0051`, "🔑ZQ"]
])("keeps no character of a secret that is written with %s", (_, written, secret) => {
  const text = `key: "${written}" # \\UFFFFFFFF`
  const kept = JSON.stringify(outlineOf(parseYaml("", text).right, text))
  expect(kept.replace(/"\w+":|false/g, "")).toMatch(/^[\d[\]{},]+$/)
  expect(fillOutline(JSON.parse(kept), text).entries.get("key").text).toBe(secret)
})

const moveAway = (world, path) => {
  fs.renameSync(world.path(path), world.path("elsewhere"))
  fs.symlinkSync(world.path("elsewhere"), world.path(path))
}

it.each([
  ["that others may write", (world) => fs.chmodSync(world.path(outline), 0o660)],
  ["in a folder that others may write", (world) => fs.chmodSync(world.path("hermes/runtime"), 0o770)],
  ["that is a link", (world) => moveAway(world, outline)],
  ["in a folder that is a link", (world) => moveAway(world, "hermes/runtime")]
])("trusts no outline %s", (_, expose) => {
  const world = makeWorld({ "hermes/config.yaml": configWith("make deploy") })
  const parsed = readIn(world)
  emptyOutline(world)
  expose(world)
  expect(readIn(world)).toEqual(parsed)
})

it.runIf(process.getuid() === 0)("trusts no outline of another user's", () => {
  const world = makeWorld({ "hermes/config.yaml": configWith("make deploy") })
  const parsed = readIn(world)
  emptyOutline(world)
  fs.chownSync(world.path(outline), 12345, 12345)
  expect(readIn(world)).toEqual(parsed)
})

it.each(["", "{", "null", '{"stamp":1}'])("parses the file again if the outline is %j", (text) => {
  const world = makeWorld({ "hermes/config.yaml": configWith("make deploy") })
  const parsed = readIn(world)
  world.write(outline, text)
  expect(readIn(world)).toEqual(parsed)
})

it("keeps none of a file that is broken, or so new that a second save could have the same time", () => {
  const broken = makeWorld({ "hermes/config.yaml": configWith("[") })
  expect(readIn(broken).state).toBe("malformed")
  const fresh = makeWorld({ "hermes/config.yaml": configWith("make deploy") })
  expect(readIn(fresh, Date.now() + 1000).state).toBe("good")
  expect([broken, fresh].filter((world) => fs.existsSync(world.path(outline)))).toEqual([])
})

it("leaves a true outline when another command reads the file, and removes a false one", () => {
  const world = makeWorld({ "hermes/config.yaml": configWith("make deploy") })
  const check = () =>
    Effect.runSync(fileReader(yamlFormat, world.path("hermes/config.yaml"), Date.now() + 1000, yamlCheckingOutline)())
  const parsed = readIn(world)
  expect([check(), world.exists(outline)]).toEqual([parsed, true])
  emptyOutline(world)
  expect([check(), world.exists(outline)]).toEqual([parsed, false])
})

it("trusts no outline of a file that this user could not edit", () => {
  const world = makeWorld({ "hermes/config.yaml": configWith("make deploy") })
  const file = world.path("hermes/config.yaml")
  const [parsed, stats] = [readIn(world), fs.statSync(file)]
  emptyOutline(world)
  const { parse } = yamlWithKeptOutline({ ...stats, uid: stats.uid + 1 }, Date.now())
  expect(parse(file, { text: world.read("hermes/config.yaml") }).content).toEqual(parsed.content)
})

it("lets the hook and exec see an edit that keeps the file's size and time", async () => {
  const world = makeWorld({ "hermes/config.yaml": configWith("touch one") })
  const file = world.path("hermes/config.yaml")
  const hook = async (command) => {
    const input = JSON.stringify(shellCall("claude", world.path("project"), command))
    return understood("claude", await world.start(["guard", "claude"], { input }).done).decision
  }
  fs.utimesSync(file, 1000, 1000)
  await sleep(2100)
  expect(await hook("touch one")).toBe("deny")
  expect(fs.existsSync(world.path(outline))).toBe(true)
  expect((await world.hermes("exec", "--", "touch one")).stderr).toContain("config.yaml:6")
  fs.writeFileSync(file, configWith(" touch two").replace("# A", "#A"))
  fs.utimesSync(file, 1000, 1000)
  expect([await hook("touch one"), await hook("touch two")]).toEqual(["none", "deny"])
})
