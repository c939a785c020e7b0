/** A job's script. Its text is read on the host, and judged and run as a command of the session. */
import * as Effect from "effect/Effect"
import type { CronFailed } from "../../domain/cron/CronFailed.js"
import { cronFailed } from "../../domain/cron/CronFailed.js"
import { isShellScript } from "../../domain/cron/texts.js"
import { timeLimit } from "../../domain/policy/TerminalPolicy.js"
import { asInlineCode, codeCommand } from "../../domain/terminal/codeCommand.js"
import { collectedBytes } from "../../domain/terminal/forModel.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import { isInside } from "../../domain/text/paths.js"
import { quote } from "../../domain/text/shellWords.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import type { Session } from "../../services/terminal/Session.js"
import type { FileServices } from "../files/FileSystem.js"
import type { HostText, HostTextServices } from "../files/hostTexts.js"
import { hostTexts, withoutPath } from "../files/hostTexts.js"
import type { CommandError } from "../terminal/runCommand.js"
import { runGated } from "../terminal/runCommand.js"
import { sessionPolicy } from "../terminal/sessionPolicy.js"
import { forModel, mayUse } from "../tools/Tool.js"

/** Wherever its path and links lead, it must really live in the profile's `scripts`, and that in the profile. */
export const readScript = (script: string): Effect.Effect<string, CronFailed, HostTextServices> =>
  Effect.gen(function* () {
    const { directory } = (yield* ProfileConfig).profile
    const outside = cronFailed(
      "invalid",
      `The script must be a file in ${directory}/scripts. No path or link may lead out of it.`
    )
    if (script.includes("\0") || script.length > 1024) return yield* outside
    const path = /^~?\//.test(script) ? script : `${directory}/scripts/${script}`
    const [home, file] = (yield* hostTexts([directory, path])) as [HostText, HostText]
    if (!isInside(file.real, `${home.real}/scripts`)) return yield* outside
    if (file.kind === "missing")
      return yield* cronFailed("not found", `There is no script ${script} in ${directory}/scripts.`)
    return yield* file.read(`${home.real}/scripts`)
  }).pipe(
    Effect.catchTag("FileFailed", (error) =>
      cronFailed("invalid", `The script ${script} cannot be used: ${withoutPath(error)}`)
    )
  )

/** Fails unless this session has a tool that could run the same text. */
export const requireRunner = Effect.fnUntraced(function* (
  script: string
): Effect.fn.Return<void, CronFailed, ProfileConfig | Session> {
  if (yield* mayUse({ name: "terminal" })) return
  if (!isShellScript(script) && (yield* mayUse({ name: "execute_code" }))) return
  yield* cronFailed(
    "not allowed",
    "A script needs the terminal toolset where its job is made. Only the user can turn it on."
  )
})

/** What it printed, redacted and bounded. */
export const runScript = Effect.fnUntraced(function* (
  script: string
): Effect.fn.Return<string, CronFailed | CommandError, FileServices> {
  const policy = yield* Effect.flatten(sessionPolicy)
  const { settings } = yield* (yield* ProfileConfig).resolution
  const timeoutSeconds = timeLimit(policy, settings["cron.script_timeout_seconds"])
  const text = yield* readScript(script)
  // In a subshell, its `cd` and exports do not reach the agent that follows.
  const [judged, command] = isShellScript(script)
    ? [text, `(eval ${quote(text)})`]
    : [asInlineCode(text, "python"), codeCommand(text, "python", policy.granted)]
  const [out, err] = [new OutputWindow(collectedBytes), new OutputWindow(collectedBytes)]
  const { status, exitCode } = yield* runGated(judged, command, {
    timeoutSeconds,
    stdout: (chunk) => Effect.sync(() => out.add(chunk)),
    stderr: (chunk) => Effect.sync(() => err.add(chunk))
  })
  const output = (yield* forModel(out.text())).trim()
  if (status === "ran" && exitCode === 0) return output
  const how = status === "timeout" ? `was ended after ${timeoutSeconds} s` : `exited with ${exitCode}`
  const last = [(yield* forModel(err.text())).trim(), output].map((each) =>
    each.slice(-1500).replace(/^[\udc00-\udfff]/, "")
  )
  return yield* cronFailed("run failed", [`The script ${script} ${how}.`, ...last].filter(Boolean).join("\n"))
})
