import * as Either from "effect/Either"
import { expect, it } from "vitest"
import { readCall } from "../../../src/domain/guard/readCall.js"
import { replyTo } from "../../../src/domain/guard/replies.js"
import { toolCall } from "../../support/hookCalls.js"

const describeAction = ({ kind, command, directory, access, path, globs, shows, text }) => {
  if (kind === "shell") return `run ${command} in ${directory ?? "."}`
  if (kind === "search") return [shows ? `show /${shows.pattern}/` : "list", directory, ...globs].join(" ")
  return kind === "file" ? `${access} ${path}` : `${kind} ${text}`
}

const patch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch"

it.each([
  ["copilot", "bash", '{"command":"ls"}', "run ls in ."],
  ["copilot", "apply_patch", patch, "write a"],
  ["copilot", "create", { path: "a", file_text: "" }, "write a"],
  ["copilot", "str_replace_editor", { command: "view", path: "a" }, "read a"],
  ["copilot", "rg", { pattern: "k", paths: ["a", "b"], output_mode: "content" }, "show /k/ a, show /k/ b"],
  ["copilot", "grep", { pattern: "k", paths: "a" }, "list a"],
  ["copilot", "web_fetch", { url: "u" }, "url u"],
  ["opencode", "bash", { command: "ls", workdir: "a", directory: "decoy" }, "run ls in a"],
  ["opencode", "edit", { filePath: "a" }, "read a, write a"],
  ["opencode", "apply_patch", { patchText: patch }, "write a"],
  ["opencode", "grep", { pattern: "k", include: "*.ts" }, "show /k/ . **/*.ts"],
  ["opencode", "webfetch", { url: "u" }, "url u"],
  ["pi", "bash", { command: "ls", cwd: "decoy" }, "run ls in ."],
  ["pi", "grep", { pattern: "a.b", literal: true, path: "s" }, "show /a\\.b/ s"],
  ["pi", "edit", { path: "a", edits: [] }, "read a, write a"],
  ["kimi", "Bash", { command: "ls", cwd: "a" }, "run ls in a"],
  ["kimi", "ReadMediaFile", { path: "a" }, "read a"],
  ["kimi", "FetchURL", { url: "u" }, "url u"],
  ["amp", "Bash", { cmd: "ls", cwd: "a" }, "run ls in a"],
  ["amp", "glob", { filePattern: "*.ts" }, "list . *.ts"],
  ["amp", "web_search", { objective: "a", search_queries: ["b"] }, "query a, query b"],
  ["qwen", "monitor", { command: "ls", directory: "a" }, "run ls in a"],
  ["qwen", "notebook_edit", { notebook_path: "a" }, "read a, write a"],
  ["droid", "ApplyPatch", { input: patch }, "write a"],
  ["droid", "Grep", { pattern: "k", glob_pattern: "*.ts", output_mode: "content" }, "show /k/ . **/*.ts"],
  ["droid", "Glob", { patterns: ["a*", "b*"], folder: "s" }, "list s a* b*"],
  ["droid", "LS", { directory_path: "s" }, "list s"],
  ["hermes-agent", "patch", { path: "a", old_string: "x" }, "read a, write a"],
  ["hermes-agent", "patch", { mode: "patch", patch: "***Move  File: a -> b" }, "read a, write a, write b"],
  ["hermes-agent", "search_files", { pattern: "k", file_glob: ".env" }, "show /k/ . **/.env"],
  ["hermes-agent", "search_files", { pattern: "*.py", target: "files" }, "list . *.py"],
  ["hermes-agent", "web_extract", { urls: ["u", "v"] }, "url u, url v"]
])("%s's %s with %j means: %s", (agent, tool, input, expected) => {
  const { actions } = Either.getOrThrow(readCall(agent, toolCall(agent, "/w", tool, input)))
  expect(actions.map(describeAction).join(", ")).toBe(expected)
})

it.each([
  ["copilot", '{"type":"progress","message":"saved"}\n'],
  ["pi", '{"notice":"saved"}\n'],
  ["droid", '{"systemMessage":"saved"}\n'],
  ["kimi", ""]
])("%s gets a checkpoint's notice as %j", (agent, stdout) =>
  expect(replyTo(agent, { verdict: "allow", notice: "saved" }).stdout).toBe(stdout)
)
