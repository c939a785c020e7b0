/** A hook in a plugin file, which is all ours. The command is in it as JSON, so it stays text whatever it holds. */
import * as Either from "effect/Either"
import type { AgentView, Obstacle } from "../AgentView.js"
import { isFields } from "../agentTools.js"
import type { GuardedAgent } from "../GuardedAgent.js"
import type { HookFormat } from "../HookFormat.js"
import { listOf } from "../HookFormat.js"
import { waitSeconds } from "../ToolCall.js"

const header =
  "// Written by `hermes guard install`, which replaces any edits. Remove it with `hermes guard uninstall`."

/** `judge` never rejects. Whatever is no clear answer is a denial. */
const judgeSource = `
const noVerdict = (cause) => ({ decision: "deny", reason: cause || "hermes guard gave no verdict, so this call is blocked." })

// A prompt shows the model's text, which must not move the cursor or reorder itself.
const shown = (text) => String(text).replace(/[^\\P{C}\\n]/gu, (mark) => "\\\\u{" + mark.codePointAt(0).toString(16) + "}")

const judge = (call) =>
  new Promise((resolve) => {
    const input = JSON.stringify({ hook_event_name: "PreToolUse", ...call })
    const child = spawn("/bin/sh", ["-c", hook.command], { cwd: "/" })
    const output = { stdout: "", stderr: "" }
    const end = (answer) => {
      clearTimeout(timer)
      resolve(answer)
    }
    const timer = setTimeout(() => {
      child.kill("SIGKILL")
      end(noVerdict())
    }, hook.seconds * 1000)
    child.on("error", () => end(noVerdict()))
    child.on("close", (status) => {
      try {
        const { decision, reason, notice } = JSON.parse(output.stdout)
        end(status === 0 ? { decision, reason, notice } : noVerdict(reason))
      } catch {
        end(noVerdict(output.stderr.trim()))
      }
    })
    for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text))
    child.stdin.on("error", () => {})
    child.stdin.end(input)
  }).catch(() => noVerdict())
`

const settingsIn = (text: string): unknown =>
  Either.getOrUndefined(Either.try((): unknown => JSON.parse(/^const hook = (.*)$/m.exec(text)?.[1] ?? "")))

/** `body` registers with the agent. It may use `judge`, `shown` and `hook.tools`. */
export const pluginHooks = ({ tools, toolEvent }: GuardedAgent, body: string): HookFormat => {
  const find: HookFormat["find"] = (text = "") => {
    if (text.trim() === "") return Either.right([])
    if (!text.includes(header)) return Either.left("it is not the plugin that hermes writes, and needs another name")
    const hook = settingsIn(text)
    if (!isFields(hook) || typeof hook.command !== "string") return Either.right([])
    return Either.right([{ path: [], event: toolEvent, matcher: listOf(hook.tools).join("|"), command: hook.command }])
  }
  return {
    find,
    remove: (text) => Either.map(find(text), () => (text?.includes(header) ? undefined : text)),
    add: (text, command, seconds) =>
      Either.map(find(text), () => {
        const hook = JSON.stringify({ command, seconds, tools: [...tools.keys()] })
        const line = hook.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")
        return `${header}\nimport { spawn } from "node:child_process"\n\nconst hook = ${line}\n${judgeSource}${body}`
      })
  }
}

/** The samples reach only the command, so the code around it must be what we wrote. */
export const editedPlugin = (format: HookFormat, { disk, file, hook }: AgentView): Array<Obstacle> =>
  disk.text(file)?.replaceAll("\r\n", "\n") === Either.getOrNull(format.add(undefined, hook.command, waitSeconds.agent))
    ? []
    : [{ effect: "partial", message: "The plugin was edited or is outdated. Run `hermes guard install` again." }]
