/** A whole run of the hook, as an agent starts it before each command. */

import { spawn } from "node:child_process"
import { once } from "node:events"
import { cpSync, mkdirSync, utimesSync, writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import type { Row } from "./measure.js"
import { atMost, race } from "./measure.js"
import { realHome } from "./realHome.js"
import type { Environment } from "./setting.js"
import { binDirectory, freshEnvironment } from "./setting.js"

const peer: string = fileURLToPath(new URL("../node_modules/cc-safety-net/dist/bin/cc-safety-net.js", import.meta.url))

export const guard = async (scratch: string): Promise<Array<Row>> => {
  const env = freshEnvironment(scratch)
  const cwd = `${env.HOME}/project`
  for (const directory of [cwd, `${env.HOME}/.hermes`]) mkdirSync(directory)
  writeFileSync(`${env.HOME}/.hermes/config.yaml`, 'approvals:\n  mode: manual\n  deny: ["terraform apply*"]\n')
  writeFileSync(`${env.HOME}/.hermes/.env`, "OPENAI_API_KEY=sk-not-a-real-key-0123456789\n")
  cpSync(binDirectory, `${scratch}/guard-uncached`, { recursive: true, filter: (path) => !path.endsWith(".cache") })

  /** What the program prints for this call. */
  const ask = async (
    args: ReadonlyArray<string>,
    tool: string,
    input: unknown,
    home: Environment = env
  ): Promise<string> => {
    const child = spawn(process.execPath, args, { env: home, cwd })
    let output = ""
    child.stdout.on("data", (chunk) => {
      output += chunk
    })
    child.stderr.resume()
    const call = { session_id: "bench", cwd, hook_event_name: "PreToolUse", tool_name: tool, tool_input: input }
    child.stdin.on("error", () => {}).end(JSON.stringify(call))
    const [status] = await once(child, "close")
    if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}`)
    return output
  }
  const hook = (directory: string): Array<string> => [`${directory}/hermes.cjs`, "guard", "claude"]
  const peerHook = [peer, "hook", "--claude-code"]
  const ordinary = { command: "git status --short && npm test -- --reporter dot 2>&1 | tail -n 20" }
  for (const args of [hook(binDirectory), peerHook]) {
    const [safe, risky] = [await ask(args, "Bash", ordinary), await ask(args, "Bash", { command: "git reset --hard" })]
    if (safe !== "" || !risky.includes("permissionDecision")) throw new Error(`${args.join(" ")} is not judging`)
  }

  const [real, edited] = [realHome(scratch), realHome(scratch)]
  const times = await race(30, {
    node: () => ask(["-e", "0"], "Bash", ordinary),
    peer: () => ask(peerHook, "Bash", ordinary),
    shell: () => ask(hook(binDirectory), "Bash", ordinary),
    real: () => ask(hook(binDirectory), "Bash", ordinary, real),
    edited: () => {
      utimesSync(`${edited.HOME}/.hermes/config.yaml`, new Date(), new Date())
      return ask(hook(binDirectory), "Bash", ordinary, edited)
    },
    file: () => ask(hook(binDirectory), "Write", { file_path: `${cwd}/a.ts`, content: "" }),
    uncached: () => ask(hook(`${scratch}/guard-uncached`), "Bash", ordinary)
  })
  const node = ["`node -e 0`", times.node] as const
  const name = "Cold `hermes guard claude`"
  return [
    atMost({ name, ours: times.shell, baseline: ["cc-safety-net's hook", times.peer], target: 1 }),
    atMost({ name, ours: times.shell, baseline: node, target: 1.5 }),
    atMost({ name: "The same with a real home's config", ours: times.real, baseline: node, target: 1.6 }),
    atMost({ name: "The same just after an edit of it", ours: times.edited, baseline: node }),
    atMost({ name: "A file write", ours: times.file, baseline: node }),
    atMost({ name: "A command without the code cache", ours: times.uncached, baseline: node })
  ]
}
