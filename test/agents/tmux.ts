import { execFileSync } from "node:child_process"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, inject, onTestFinished } from "vitest"
import { quotePosix } from "../../src/domain/text/shellWords.js"

/** A tmux server of the test's own. Each window is a shell in the project, with `hermes` as a function. */
export const openTmux = (world, { columns = 110, rows = 45 } = {}) => {
  const env = { ...world.environment, LANG: "C.UTF-8" }
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", world.path("tmux"), "-f", "/dev/null", ...args], {
      env,
      cwd: world.path("project"),
      encoding: "utf8"
    })
  return async (name, command) => {
    tmux("new-session", "-d", "-s", name, "-x", `${columns}`, "-y", `${rows}`, "bash --norc")
    onTestFinished(({ task }) => {
      if (task.result?.state === "fail") console.log(screen())
      tmux("kill-session", "-t", name)
    })
    const keys = (...words) => tmux("send-keys", "-t", name, ...words)
    const screen = () => tmux("capture-pane", "-p", "-J", "-t", name)
    const inColour = () => tmux("capture-pane", "-p", "-e", "-t", name)
    const shows = (pattern) => expect.poll(screen, { timeout: 60_000, interval: 200 }).toMatch(pattern)
    const type = async (text) => {
      keys("-l", text)
      // An Enter that comes with the text counts as pasted.
      await sleep(500)
      keys("Enter")
    }
    await type(`PS1='$ '; hermes() { node ${quotePosix(inject("cli"))} "$@"; }; clear; ${command}`)
    return { keys, screen, inColour, shows, type }
  }
}
