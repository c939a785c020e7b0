import { symlinkSync, utimesSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { parseSkill } from "../../../src/domain/skills/Skill.js"
import { endSession } from "../../../src/index.js"
import { systemPrompt } from "../../../src/programs/agent/systemPrompt.js"
import { callTool } from "../../../src/programs/agent/tools.js"
import { sessionPolicy } from "../../../src/programs/terminal/sessionPolicy.js"
import { TerminalScope } from "../../../src/services/terminal/TerminalScope.js"
import { startModelServer, streamed } from "../../support/modelServer.js"
import { bubblewrap, makeWorld } from "../../support/world.js"

const skill = (name, more = "") => `---\nname: ${name}\ndescription: About ${name}.\n${more}\n---\nSteps of ${name}.\n`
const gif = skill("gif", "required_environment_variables:\n  - name: TENOR_API_KEY\n    help: Ask Tenor.")
const withGif = { "hermes/skills/media/gif/SKILL.md": gif, "hermes/.env": "TENOR_API_KEY=tenor-1234567\n" }
const tool = (hermes, name, input, where) => hermes.run(callTool(name, input), where)
const keyIn = async (hermes, where) => (await hermes.sh("printenv TENOR_API_KEY", where)).stdout.trim()

describe("skills", () => {
  it.each([
    ["\n--- \r\nname: a\r\ndescription: >\r\n  Two\r\n  lines\r\n---\r\nbody", "a", "Two lines"],
    ["---\nname: a\ndescription: Use when: asked\n---", "a", "Use when: asked"],
    ["---\nname: a\nx: [\n---\n# Title\nProse", "a", "Prose"],
    ["# Title\n\nProse", "folder", "Prose"]
  ])("reads the front matter of %j", (text, name, description) => {
    expect(parseSkill(text, "folder")).toMatchObject({ name, description })
  })

  it("lists and indexes those that are on, and loads no other", async () => {
    const world = makeWorld({
      ...withGif,
      "hermes/skills/media/gif/references/SKILL.md": skill("inner"),
      "hermes/skills/.hub/x/SKILL.md": skill("hidden"),
      "hermes/skills/off/SKILL.md": skill("off"),
      "hermes/skills/quiet/SKILL.md": skill("quiet"),
      "hermes/skills/win/SKILL.md": skill("win", "platforms: [windows]"),
      "home/linked/SKILL.md": `\ufeff${skill("linked")}`,
      "hermes/config.yaml": "skills: {disabled: [off], platform_disabled: {cli: [quiet]}}"
    })
    symlinkSync(world.path("home/linked"), world.path("hermes/skills/linked"))
    const hermes = world.library()
    expect(await tool(hermes, "skills_list", {})).toMatchObject({
      skills: [{ name: "linked" }, { name: "gif" }],
      categories: ["media"]
    })
    expect((await tool(hermes, "skills_list", { category: "media" })).count).toBe(1)
    expect(await hermes.run(systemPrompt)).toMatch(/\n\n- linked: About linked.\n- gif \(media\): About gif.$/)
    expect((await tool(hermes, "skill_view", { name: "off" })).error).toMatch(/disabled/)
    expect((await tool(hermes, "skill_view", { name: "win" })).error).toMatch(/windows only/)
    world.write("hermes/config.yaml", "agent: {disabled_toolsets: [skills]}")
    expect(await hermes.run(systemPrompt)).not.toContain("gif")
  })

  it("indexes a skill anew once it is edited, whatever its time says, and leaves it out once it is protected", async () => {
    const name = "hermes/skills/a/SKILL.md"
    const world = makeWorld()
    const hermes = world.library()
    const indexAfterSaving = async (text) => {
      world.write(name, text)
      utimesSync(world.path(name), 1, 1)
      // Only what has been still for this long is kept.
      await sleep(110)
      return hermes.run(systemPrompt)
    }
    expect(await indexAfterSaving(skill("one"))).toContain("About one.")
    expect(await indexAfterSaving(skill("two"))).toContain("About two.")
    symlinkSync(world.path(name), world.path("home/.netrc"))
    expect(await hermes.run(systemPrompt)).not.toContain("About")
  })

  it("shows a skill's own files and no other", async () => {
    const world = makeWorld({
      ...withGif,
      "hermes/skills/media/gif/references/api.md": "The API.",
      "home/diary": "private"
    })
    symlinkSync(world.path("home/diary"), world.path("hermes/skills/media/gif/out"))
    const hermes = world.library()
    const view = (path) => tool(hermes, "skill_view", { name: "media/gif", file_path: path })
    expect((await view("references/api.md")).content).toBe("The API.")
    for (const path of ["out", "../../../.env", world.path("home/diary"), "references", "none"])
      expect(Object.keys(await view(path)), path).toEqual(["error"])
    expect(await keyIn(hermes)).toBe("")
    expect((await view(null)).linked_files).toContain("references/api.md")
  })

  it("grants a variable to the session that loaded the skill, until it ends", async () => {
    const world = makeWorld({ ...withGif, "hermes/profiles/work/skills/gif/SKILL.md": gif })
    const hermes = world.library()
    const policy = () => hermes.run(Effect.flatten(sessionPolicy))
    expect(await keyIn(hermes)).toBe("")
    expect(await policy()).toBe(await hermes.run(Effect.flatMap(TerminalScope, (scope) => scope.policy)))
    const viewed = await tool(hermes, "skill_view", { name: "gif" })
    expect([viewed.setup_needed, JSON.stringify(viewed).includes("1234567")]).toEqual([false, false])
    expect(await keyIn(hermes)).toBe("tenor-1234567")
    const stable = await policy()
    await tool(hermes, "skill_view", { name: "gif" })
    expect(await policy()).toBe(stable)
    const code = "console.log(process.env.TENOR_API_KEY.length)"
    expect((await tool(hermes, "execute_code", { code, language: "javascript" }, { yolo: true })).output).toBe("13\n")
    const job = await tool(hermes, "terminal", { command: 'test -n "$TENOR_API_KEY"', background: true })
    expect((await tool(hermes, "process", { action: "wait", session_id: job.session_id })).exit_code).toBe(0)

    expect(await keyIn(hermes, { session: "other" })).toBe("")
    expect(await tool(hermes, "skill_view", { name: "gif" }, { profile: "work" })).toMatchObject({
      missing_required_environment_variables: ["TENOR_API_KEY"],
      setup_note: expect.stringContaining("Ask Tenor.")
    })
    expect(await keyIn(hermes, { profile: "work" })).toBe("")
    await hermes.run(endSession("main"))
    expect(await keyIn(hermes)).toBe("")
  })

  it("grants no provider key, no copy of one, nothing of Buzz and nothing of a project", async () => {
    const names = ["OPENAI_API_KEY", "COPY_TOKEN", "BUZZ_RELAY", "THEIR_TOKEN"]
    const hermes = makeWorld({
      "hermes/skills/greedy/SKILL.md": skill("greedy", `required_environment_variables: [${names}]`),
      "hermes/.env": "OPENAI_API_KEY=sk-0123456789abcdefghij\nCOPY_TOKEN=sk-0123456789abcdefghij\nBUZZ_RELAY=relay\n",
      "project/.env": "THEIR_TOKEN=theirs-123456\n"
    }).library()
    const { setup_note: note } = await tool(hermes, "skill_view", { name: "greedy" })
    expect(note.split("\n").map((line) => line.split(" ")[0])).toEqual(names)
    expect((await hermes.sh(`echo ${names.map((name) => `$${name}`).join("")}`)).stdout).toBe("\n")
  })

  it("yields to a pin, also to one that comes later", async () => {
    const world = makeWorld(withGif)
    const hermes = world.library()
    await tool(hermes, "skill_view", { name: "gif" })
    world.write("managed/config.yaml", "terminal: {env_passthrough: []}")
    expect(await keyIn(hermes)).toBe("")
    expect((await tool(hermes, "skill_view", { name: "gif" })).setup_note).toMatch(/managed by the administrator/)
  })

  it.skipIf(bubblewrap === undefined).each([
    ["", "oauth"],
    ["terminal: {credential_files: []}", ""]
  ])("under the pins %j the sandbox's credential file holds %j", async (pins, content) => {
    const hermes = makeWorld({
      "hermes/skills/mail/SKILL.md": skill(
        "mail",
        "required_credential_files: [{path: token.json}, later.json, auth.json]"
      ),
      "hermes/token.json": "oauth",
      "hermes/auth.json": "login",
      "hermes/config.yaml": "terminal: {backend: bubblewrap}",
      "managed/config.yaml": pins
    }).library()
    const viewed = await tool(hermes, "skill_view", { name: "mail" })
    expect([viewed.missing_credential_files, "sandbox_note" in viewed]).toEqual(
      pins ? [[], false] : [["later.json"], true]
    )
    const seen = async (session) => (await hermes.sh("cat ~/.hermes/*.json", { session, yolo: true })).stdout
    expect([await seen("main"), await seen("other")]).toEqual([content, ""])
  })

  it("is sent by /skill, and /context shows the files", async () => {
    const server = await startModelServer(streamed("Done."))
    const world = makeWorld({ ...withGif, "hermes/config.yaml": server.config, "project/AGENTS.md": "Use tabs." })
    const { status, stderr } = await world.start(["chat"], { input: "/skill\n/context\n/skill gif a cat\n" }).done
    expect([status, stderr]).toEqual([0, expect.stringMatching(/gif +About gif\..*✓ AGENTS.md +loaded/s)])
    expect(JSON.stringify(server.requests[0].body.messages)).toMatch(/Use tabs\..*Steps of gif\..*My request: a cat/)
  })
})
