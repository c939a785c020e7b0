import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { parse } from "jsonc-parser"
import * as toml from "smol-toml"
import { describe, expect, it } from "vitest"
import { agents } from "../../../src/domain/guard/Agent.js"
import {
  hookCommand,
  inAnyVersion,
  sandboxedBy,
  serverFor,
  withoutProject
} from "../../../src/domain/guard/hookCommand.js"
import { hooksIn, withHook, withoutHook } from "../../../src/domain/guard/hookSettings.js"
import { mended, mendFor } from "../../../src/domain/guard/Receipts.js"
import { withoutServer, withServer } from "../../../src/domain/guard/serverSettings.js"
import { systemHookFile, userHookFile } from "../../../src/domain/guard/settingsFiles.js"

const launcher = {
  node: "/bin/node",
  script: "/a b/hermes.cjs",
  otherNodes: [],
  otherScripts: [],
  variables: { HERMES_HOME: "/é" },
  profile: "work"
}
const command = hookCommand("gemini", launcher, [])
const server = serverFor("codex", launcher, '/my "app"', "docker")
const get = Either.getOrThrowWith((fault) => new Error(fault))
const other = { matcher: "x", hooks: [{ type: "command", command: "lint" }] }

const commented = `// top
{
\t"theme": "dark", // why
\t"hooks": {
\t\t"BeforeTool": [
\t\t\t{ "hooks": [{ "command": "lint" }] } // mine
\t\t\t/* more to come */
\t\t]
\t},
\t"big": 12345678901234567890.0
}
`

describe("a hook", () => {
  it.each([
    commented,
    commented.replaceAll("\n", "\r\n"),
    '{"a":1}',
    '{\n    "a": 1 // last\n}',
    '{\n  "hooks": {\n    // none yet\n  }\n}\n',
    '{"hooks":{"BeforeTool":[{"hooks":[]}]}}'
  ])("only adds to %j, and is taken back to the byte", (text) => {
    const installed = get(withHook("gemini", text, command))
    const errors = []
    expect(parse(installed, errors).hooks.BeforeTool.at(-1).hooks[0].command).toBe(command)
    expect(errors).toEqual([])
    expect(/(?<!\r)\n/.test(installed) && text.includes("\r")).toBe(false)
    expect(get(withHook("gemini", installed, command))).toBe(installed)
    expect(get(withoutHook("gemini", installed))).toBe(text)
  })

  it("takes the file's indentation", () => {
    const installed = get(withHook("claude", '{\n\t"a": 1\n}\n', command))
    expect(installed).toBe(`${JSON.stringify(JSON.parse(installed), null, "\t")}\n`)
  })

  it("keeps any settings, and its receipt brings back any layout", () => {
    const lists = fc.constantFrom([], [other], [other, other])
    const hooks = fc.dictionary(fc.constantFrom("PreToolUse", "BeforeTool", "preToolUse", "Stop"), lists)
    const settings = fc.record(
      { version: fc.constant(1), hooks, env: fc.jsonValue({ maxDepth: 2 }) },
      { requiredKeys: [] }
    )
    const layouts = fc.constantFrom(0, 2, 4, "\t")
    fc.assert(
      fc.property(
        fc.constantFrom("claude", "codex", "gemini", "cursor", "copilot", "qwen", "droid"),
        settings,
        layouts,
        (agent, value, layout) => {
          const text = JSON.stringify(value, null, layout)
          const installed = get(withHook(agent, text, command))
          expect(JSON.parse(installed).env).toEqual(JSON.parse(text).env)
          const commands = (json) => get(hooksIn(agent, json)).map((hook) => hook.command)
          expect(commands(installed).filter((each) => each !== command)).toEqual(commands(text))
          const left = get(withoutHook(agent, installed))
          expect(commands(left)).toEqual(commands(text))
          expect(mended(left, mendFor(left, text))).toBe(text)
        }
      ),
      { seed: 1, numRuns: 200 }
    )
  })

  it("replaces an older one, and spares what was added beside it", () => {
    const settings = JSON.parse(get(withHook("claude", undefined, hookCommand("claude", launcher, ["/old"]))))
    settings.hooks.PreToolUse[0].hooks.push(other.hooks[0])
    settings.hooks.PreToolUse.push(other)
    const installed = get(withHook("claude", JSON.stringify(settings, null, 2), command))
    expect(get(hooksIn("claude", installed)).map((hook) => hook.command)).toEqual(["lint", "lint", command])
    expect(JSON.parse(get(withoutHook("claude", installed))).hooks.PreToolUse).toHaveLength(2)
  })

  it.each([
    ['{\n"a": 1,\n}', "line 3 is not valid JSON"],
    ["{} // note", "takes no comments"],
    ["[]", "top level is not an object"],
    ['{"hooks": null}', '"hooks" on line 1 is not an object'],
    ['{"hooks": {"PreToolUse": {}}}', "is not an array"],
    ['{"hooks": {},\n"hooks": {}}', "line 2 repeats"]
  ])("is not put into %j", (text, fault) => {
    expect(Either.getOrThrow(Either.flip(withHook("claude", text, command)))).toContain(fault)
  })

  it("remembers its projects, whatever their names", () => {
    const projects = ["/a b", "/it's", "/$HOME/é", "/x --sandbox y"]
    const text = hookCommand("gemini", launcher, projects)
    expect(sandboxedBy(text)).toEqual(projects)
    expect(text + serverFor("gemini", launcher, "/a", "docker").args.join()).not.toMatch(/\$[\w{]/)
    for (const agent of agents)
      expect(sandboxedBy(withoutProject(hookCommand(agent, launcher, projects), projects[2]))).toEqual(
        projects.toSpliced(2, 1)
      )
  })

  it.each([
    ["/h/.nvm/versions/node/v20.11.1/bin/node", ["/h/.nvm/versions/node/v*/bin/node"]],
    ["/opt/homebrew/Cellar/node/22.1.0_1/bin/node", ["/opt/homebrew/Cellar/node/*/bin/node"]],
    ["/usr/bin/node", []],
    ["/tmp/node-v20.1.0/bin/node", []]
  ])("looks for another version of %s in %j", (path, globs) => expect(inAnyVersion(path)).toEqual(globs))

  it("goes where each agent looks", () => {
    const machine = { cwd: "/", home: "/h", isMac: true, environment: { CODEX_HOME: "/c" } }
    expect(userHookFile("codex", machine)).toBe("/c/hooks.json")
    expect(systemHookFile("claude", machine)).toBe("/Library/Application Support/ClaudeCode/managed-settings.json")
    expect(systemHookFile("gemini", { ...machine, isMac: false })).toBe("/etc/gemini-cli/settings.json")
  })
})

describe("a server", () => {
  const config = '# mine\r\nmodel = "o" # why\r\n\r\n[mcp_servers.docs]\r\ncommand = "docs"\r\n'

  it("is a table of its own in TOML, which goes with what Codex has added below it", () => {
    const installed = get(withServer("codex", config, server))
    expect(installed.startsWith(config)).toBe(true)
    expect(toml.parse(installed).mcp_servers.hermes).toMatchObject(server)
    expect(get(withServer("codex", installed, server))).toBe(installed)
    expect(get(withoutServer("codex", installed))).toBe(config)
    const later = "\r\n# theirs\r\n[tui]\r\na = 1\r\n"
    const grown = `${installed}\r\n[mcp_servers.hermes.tools.terminal]\r\napproval_mode = "approve"\r\n${later}`
    expect(get(withoutServer("codex", grown))).toBe(config + later)
  })

  it.each([
    ["codex", "a = [", "is not valid TOML"],
    ["codex", 'mcp_servers = { docs = { command = "docs" } }', "are not written as"],
    ["codex", '[mcp_servers.hermes]\ncommand = "hermes"', "another MCP server"],
    ["claude", '{"mcpServers": {"hermes": {"command": "hermes", "args": ["mcp", "serve"]}}}', "another MCP server"]
  ])("is not put into %s's %j", (agent, text, fault) => {
    expect(Either.getOrThrow(Either.flip(withServer(agent, text, server)))).toContain(fault)
  })
})
