import { mkdirSync, symlinkSync } from "node:fs"
import * as Either from "effect/Either"
import { describe, expect, it } from "vitest"
import { agents } from "../../src/domain/guard/Agent.js"
import { answerHook } from "../../src/programs/guard/answerHook.js"
import { shellCall, toolCall, understood } from "../support/hookCalls.js"
import { makeWorld } from "../support/world.js"

const guarded = (files = {}, variables = {}, options = {}) => {
  const world = makeWorld(files, variables)
  const { runtime } = world.library(options)
  const cwd = world.path("project")
  const send = async (agent, input, sandboxed = []) => {
    const text = typeof input === "string" ? input : JSON.stringify(input)
    return understood(agent, await runtime.runPromise(answerHook(agent, Either.right(text), sandboxed)))
  }
  return {
    ...world,
    cwd,
    send,
    sh: (agent, command, more) => send(agent, shellCall(agent, cwd, command, more)),
    tool: (agent, name, input, more) => send(agent, toolCall(agent, cwd, name, input, more)),
    audit: () => world.read("hermes/logs/audit.jsonl").trim().split("\n").map(JSON.parse)
  }
}

const decisionOf = async (answer) => (await answer).decision

describe.each(agents)("%s", (agent) => {
  const canAsk = agent === "claude" || agent === "cursor"

  it("has no opinion on a safe command, asks or refuses a risky one, blocks the floor, and records each", async () => {
    const { sh, audit, cwd } = guarded()
    expect(await decisionOf(sh(agent, "git status"))).toBe("none")
    expect(await sh(agent, "git push --force")).toEqual({
      decision: canAsk ? "ask" : "deny",
      reason: expect.stringContaining("force push")
    })
    expect(await decisionOf(sh(agent, "sudo rm -rf /"))).toBe("deny")
    const common = { surface: `guard:${agent}`, session: "s1", backend: "local", cwd }
    expect(audit()).toMatchObject([
      { ...common, command: "git status", verdict: "allow", allowed: true, decided_by: "rules" },
      { ...common, verdict: "ask", allowed: canAsk, decided_by: canAsk ? "agent" : "nobody" },
      { ...common, verdict: "block", allowed: false, decided_by: "floor" }
    ])
  })

  it("blocks and records input that it cannot read", async () => {
    const { send, audit, cwd } = guarded()
    const bad = ["", "{", "[]", "null", "{}", shellCall(agent, cwd, 7), shellCall(agent, cwd, undefined)]
    bad.push(shellCall(agent, cwd, "ls", { hook_event_name: "Stop" }), shellCall(agent, cwd, "ls", { cwd: 1 }))
    for (const input of bad)
      expect(await send(agent, input)).toEqual({
        decision: "deny",
        reason: expect.stringContaining("the hook's input")
      })
    expect(audit().map(({ decided_by }) => decided_by)).toEqual(bad.map(() => "error"))
  })

  it("blocks under a broken policy or a missing profile", async () => {
    const broken = guarded({ "hermes/config.yaml": "approvals: [" })
    expect(await broken.sh(agent, "ls")).toEqual({ decision: "deny", reason: expect.stringContaining("config.yaml:1") })
    expect(broken.audit()).toMatchObject([{ command: "ls", decided_by: "error" }])
    expect((await guarded({}, {}, { profile: "gone" }).sh(agent, "ls")).reason).toContain("'gone' does not exist")
  })

  it("sends the shell to the MCP tool under a pinned backend, and lets that tool pass", async () => {
    const { sh, tool } = guarded({ "managed/config.yaml": "terminal:\n  backend: docker\n" }, { HERMES_YOLO_MODE: "1" })
    const name = { gemini: "mcp_hermes_terminal", cursor: "terminal" }[agent] ?? "mcp__hermes__terminal"
    expect(await sh(agent, "ls")).toEqual({ decision: "deny", reason: expect.stringContaining(`\`${name}\``) })
    expect(await decisionOf(tool(agent, name, { command: "git push -f" }))).toBe("none")
  })
})

describe("commands", () => {
  it.each(["docker", "ssh", "modal"])("are judged on the host when the profile's backend is %s", async (backend) => {
    const { sh, path } = guarded({ "hermes/config.yaml": `terminal:\n  backend: ${backend}\n` })
    expect(await decisionOf(sh("claude", "ls"))).toBe("none")
    expect(await decisionOf(sh("claude", "git push -f"))).toBe("ask")
    expect(await decisionOf(sh("claude", `rm -rf ${path("home")}`))).toBe("deny")
  })

  it("are judged in the call's directory, with the hook's variables", async () => {
    const { sh, tool, path } = guarded({}, { TARGET: "/usr" })
    expect(await decisionOf(sh("claude", "rm -rf .", { cwd: path("home") }))).toBe("deny")
    expect(await decisionOf(sh("claude", 'rm -rf "$TARGET"'))).toBe("deny")
    expect(await decisionOf(sh("claude", 'rm -rf "$ONLY_IN_THE_SHELL"'))).toBe("ask")
    const elsewhere = await tool("gemini", "run_shell_command", { command: "rm -rf .", dir_path: "../home" })
    expect(elsewhere.reason).toContain("No approval or mode lifts this")
    expect(await decisionOf(tool("claude", "Monitor", { command: "reboot" }))).toBe("deny")
  })

  it("follow the deny list, the allowlist, YOLO and the pins", async () => {
    const config = 'approvals:\n  deny: ["make deploy*"]\ncommand_allowlist: ["git push -f origin tmp"]\n'
    const listed = guarded({ "hermes/config.yaml": config })
    expect(await decisionOf(listed.sh("codex", "make deploy"))).toBe("deny")
    expect(await decisionOf(listed.sh("codex", "git push -f origin tmp"))).toBe("none")
    const yolo = { HERMES_YOLO_MODE: "1" }
    expect(await decisionOf(guarded({}, yolo).sh("claude", "git push -f"))).toBe("none")
    const pinned = guarded({ "managed/config.yaml": "approvals:\n  mode: manual\n" }, yolo)
    expect(await decisionOf(pinned.sh("claude", "git push -f"))).toBe("ask")
  })

  it("are refused where a question would reach nobody", async () => {
    const { sh, tool } = guarded({ "hermes/config.yaml": "approvals:\n  unattended_mode: approve\n" })
    expect(await decisionOf(sh("claude", "git push -f", { permission_mode: "bypassPermissions" }))).toBe("deny")
    expect(await decisionOf(tool("cursor", "Shell", { command: "git push -f" }))).toBe("deny")
  })

  it("are turned away only in a sandboxed project", async () => {
    const { send, cwd, path } = guarded()
    symlinkSync(cwd, path("link"))
    expect(await decisionOf(send("cursor", shellCall("cursor", path("link"), "ls"), [cwd]))).toBe("deny")
    expect((await send("claude", shellCall("claude", `${cwd}/src`, "ls"), [cwd])).reason).toContain("mcp__hermes")
    expect(await decisionOf(send("claude", shellCall("claude", `${cwd}2`, "ls"), [cwd]))).toBe("none")
  })

  it("are blocked when an enforced log cannot be written", async () => {
    const { sh } = guarded({ "managed/enforce": "", "hermes/logs": "" })
    expect(await sh("claude", "ls")).toEqual({ decision: "deny", reason: expect.stringContaining("audit log") })
  })

  it("from Cursor get Cursor's answer, also through Claude Code's hook", async () => {
    const { library, cwd } = guarded()
    const input = Either.right(JSON.stringify(toolCall("cursor", cwd, "Shell", { command: "reboot" })))
    expect(understood("cursor", await library().runtime.runPromise(answerHook("claude", input, []))).decision).toBe(
      "deny"
    )
  })
})

describe("files", () => {
  const patch = (...lines) => ({ command: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") })
  const rows = [
    ["none", "claude", "Read", { file_path: "src/a.ts" }],
    ["deny", "claude", "Read", { file_path: "~/.ssh/id_rsa" }],
    ["deny", "claude", "Read", { file_path: " .env " }],
    ["deny", "claude", "Read", { file_path: "keys/work" }],
    ["deny", "claude", "Read", { file_path: "deep/../keys/work" }],
    ["deny", "claude", "Read", {}],
    ["none", "claude", "Write", { file_path: ".env", content: "" }],
    ["deny", "claude", "Edit", { file_path: ".env" }],
    ["deny", "claude", "Write", { file_path: "../hermes/config.yaml" }],
    ["ask", "claude", "Write", { file_path: "~/.bashrc" }],
    ["ask", "claude", "Edit", { file_path: "~/.claude/settings.json" }],
    ["ask", "claude", "Write", { file_path: ".claude/settings.local.json" }],
    ["ask", "claude", "Write", { file_path: "../dotfiles/cursor.json" }],
    ["ask", "claude", "Write", { file_path: ".claude/commands/a.md" }],
    ["ask", "claude", "Edit", { file_path: "CLAUDE.md" }],
    ["ask", "claude", "Write", { file_path: ".git/hooks/pre-commit" }],
    ["deny", "claude", "Read", { file_path: "config/master.key" }],
    ["deny", "gemini", "read_file", { file_path: "~/.gemini/oauth_creds.json" }],
    ["deny", "codex", "apply_patch", patch("*** Add File: AGENTS.md", "+a")],
    ["deny", "claude", "NotebookEdit", { notebook_path: "~/.aws/a.ipynb" }],
    ["none", "claude", "Grep", { pattern: ".env", glob: "*.{ts,js}" }],
    ["deny", "claude", "Grep", { pattern: "KEY", glob: "*.ts,.env*" }],
    ["deny", "claude", "Grep", { pattern: "KEY", glob: "*.{ts,env}" }],
    ["deny", "claude", "Grep", { pattern: "KEY", path: "keys" }],
    ["deny", "claude", "Grep", { pattern: "KEY", path: "~" }],
    ["none", "claude", "Glob", { pattern: "**/*.ts", path: "~" }],
    ["deny", "claude", "Glob", { pattern: "../home/.ssh/*" }],
    ["none", "codex", "apply_patch", patch("*** Add File: a.md", "+*** Delete File: ../home/.ssh/work")],
    ["deny", "codex", "apply_patch", patch("*** Add File: a.md", "+a", "  *** Delete File: ../home/.ssh/work\r")],
    ["deny", "codex", "apply_patch", patch("*** Update File: a", "*** Move to: ../home/.codex/hooks.json")],
    ["deny", "codex", "apply_patch", patch("*** Update File: .env", "*** Move to: a")],
    ["deny", "codex", "apply_patch", patch()],
    ["deny", "codex", "Bash", { command: `cd ~ && apply_patch <<'E'\n${patch("*** Add File: .ssh/a").command}\nE` }],
    ["none", "codex", "Bash", { command: `apply_patch <<'E'\n${patch("*** Add File: a").command}\nE` }],
    ["deny", "gemini", "read_file", { file_path: "%2Eenv" }],
    ["none", "gemini", "read_many_files", { include: ["src/**/*.ts", "README.md"] }],
    ["deny", "gemini", "read_many_files", { include: ["README.md", "../home/**"] }],
    ["deny", "gemini", "grep_search", { pattern: "a", dir_path: "../hermes" }],
    ["deny", "gemini", "replace", { file_path: ".gemini/settings.json" }],
    ["deny", "cursor", "Delete", { file_path: "~/.cursor/hooks.json" }],
    ["none", "cursor", "Write", { file_path: "a.ts" }]
  ]

  it.each(rows)("%s for %s's %s %j", async (expected, agent, name, input) => {
    const { tool, path, audit } = guarded({ "home/.ssh/work": "key", "hermes/.env": "", "dotfiles/cursor.json": "{}" })
    symlinkSync(path("home/.ssh"), path("project/keys"))
    symlinkSync("/usr/lib", path("project/deep"))
    mkdirSync(path("home/.cursor"))
    symlinkSync(path("dotfiles/cursor.json"), path("home/.cursor/hooks.json"))
    expect(await decisionOf(tool(agent, name, input))).toBe(expected)
    expect(audit()).toMatchObject([{ allowed: expected !== "deny" }])
  })

  it("are judged in Cursor's own read event, whose MCP event is no command", async () => {
    const { send, cwd } = guarded()
    const event = (hook_event_name, more) => send("cursor", { hook_event_name, workspace_roots: [cwd], ...more })
    expect((await event("beforeReadFile", { file_path: `${cwd}/.env` })).reason).toContain("is an environment file")
    expect(await decisionOf(event("beforeMCPExecution", { tool_name: "terminal", command: "reboot" }))).toBe("none")
  })

  it("of an MCP server are left to it, even under the name of one of the agent's tools", async () => {
    const mcp_context = { server_name: "hermes", tool_name: "read_file" }
    expect(await decisionOf(guarded().tool("gemini", "read_file", { path: ".env" }, { mcp_context }))).toBe("none")
  })

  it("are refused when there are too many, or a path is too long, to judge in time", async () => {
    const { tool } = guarded()
    const many = patch(...Array.from({ length: 10_001 }, (_, at) => `*** Add File: ${at}`))
    expect((await tool("codex", "apply_patch", many)).reason).toContain("more than 10000 paths")
    expect((await tool("claude", "Read", { file_path: "a/".repeat(3000) })).reason).toContain("length")
  })

  it("stay inside HERMES_WRITE_SAFE_ROOT", async () => {
    const { tool } = guarded({ "hermes/.env": "HERMES_WRITE_SAFE_ROOT=src\n" })
    expect(await decisionOf(tool("claude", "Write", { file_path: "src/a" }))).toBe("none")
    expect((await tool("claude", "Write", { file_path: "a" })).reason).toContain("HERMES_WRITE_SAFE_ROOT")
  })
})
