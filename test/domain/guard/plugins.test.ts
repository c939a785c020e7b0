/** The plugins' own code, called as each agent documents. `npm run test:agents` loads them into the agents. */
import * as fs from "node:fs"
import { createRequire } from "node:module"
import { transformSync } from "esbuild"
import { describe, expect, it } from "vitest"
import { withHook } from "../../../src/domain/guard/hookSettings.js"
import { quotePosix } from "../../../src/domain/text/shellWords.js"
import { makeWorld } from "../../support/world.js"

const load = (agent, command, seconds) => {
  const module = { exports: {} }
  const { code } = transformSync(withHook(agent, undefined, command, seconds).right, { format: "cjs" })
  new Function("module", "require", code)(module, createRequire(import.meta.url))
  return module.exports
}

const handlerOf = (plugin, api = {}) => {
  const handlers = []
  plugin.default({ ...api, on: (_, handler) => handlers.push(handler) })
  return handlers[0]
}

/** Each makes one shell call, and gives the reason if it is refused. */
const callers = {
  opencode: async (plugin, { notify }) => {
    const client = { tui: { showToast: ({ body }) => notify(body.message) } }
    const hooks = await plugin.HermesGuard({ client, directory: "/w" })
    const called = hooks["tool.execute.before"]({ tool: "bash", sessionID: "s1" }, { args: { command: "ls\x1b" } })
    return called.catch(({ message }) => message)
  },
  pi: async (plugin, ui) => {
    const context = { cwd: "/w", hasUI: true, ui, sessionManager: { getSessionId: () => "s1" } }
    const result = await handlerOf(plugin)({ toolName: "bash", input: { command: "ls\x1b" } }, context)
    return result?.block ? result.reason : undefined
  },
  amp: async (plugin, ui) => {
    const helpers = { shellCommandFromToolCall: ({ input }) => ({ command: input.cmd }), filePathFromURI: () => "/w" }
    const handler = handlerOf(plugin, { helpers, system: { workspaceRoot: "file:///w" } })
    const { action, message } = await handler({ tool: "Bash", input: { cmd: "ls\x1b" }, thread: { id: "s1" } }, { ui })
    return action === "allow" ? undefined : message
  }
}

const saying = (reply) => `echo ${quotePosix(JSON.stringify(reply))}`

describe.each(Object.keys(callers))("%s's plugin", (agent) => {
  const call = (command, ui = {}, seconds = 60) => callers[agent](load(agent, command, seconds), ui)

  it("sends the call, lets it pass, and shows the notice", async () => {
    const [file, notices] = [makeWorld().path("call.json"), []]
    const notify = async (text) => notices.push(text)
    expect(await call(`cat > ${quotePosix(file)}; ${saying({ notice: "saved" })}`, { notify })).toBeUndefined()
    const sent = JSON.parse(fs.readFileSync(file, "utf8"))
    expect([sent, notices]).toMatchObject([
      { session_id: "s1", cwd: "/w", tool_input: { command: "ls\x1b" } },
      ["saved"]
    ])
  })

  it.each([
    [saying({ decision: "deny", reason: "not here" }), "not here"],
    ["true", "no verdict"],
    ["echo null", "no verdict"],
    ["echo {}; exit 1", "no verdict"],
    ["echo gone >&2; exit 2", "gone"],
    ["exec sleep 30", "no verdict", 0.01]
  ])("refuses the call after `%s`", async (command, reason, seconds) =>
    expect(await call(command, {}, seconds)).toContain(reason)
  )

  it.each([true, false])("follows an answer of %s, if it can ask", async (answer) => {
    const prompts = []
    const confirm = async (...parts) => prompts.push(JSON.stringify(parts)) > 0 && answer
    const refusal = await call(saying({ decision: "ask", reason: "risky" }), { confirm })
    expect(refusal === undefined).toBe(answer && agent !== "opencode")
    expect(prompts).toEqual(agent === "opencode" ? [] : [expect.stringMatching(/ls\\\\u\{1b\}.*risky/)])
  })
})
