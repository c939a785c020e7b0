/** What keeps Hermes Agent from running a hook. */
import * as Either from "effect/Either"
import type { AgentView, Obstacle } from "../AgentView.js"
import { fieldAt, isYes, jsonFile, off, offByVariable } from "../AgentView.js"
import { listOf } from "../HookFormat.js"
import { beside } from "../settingsFiles.js"
import { readYaml } from "./hooks.js"

export const hermesAgentObstacles = (view: AgentView): Array<Obstacle> => {
  const { machine, disk, file, hook } = view
  const managedFile = `${machine.environment.HERMES_MANAGED_DIR?.trim() || "/etc/hermes"}/config.yaml`
  const [own, managed] = [file, managedFile].map((path) => Either.getOrNull(readYaml(disk.text(path))))
  if (fieldAt(managed, "hooks", hook.event) !== undefined)
    return [
      off(`hooks.${hook.event} in ${managedFile} replaces your list. Ask your administrator to add the hook there.`)
    ]
  const command = `${fieldAt(own, ...hook.path, "command")}`.trim()
  const isApproved =
    [machine.environment.HERMES_ACCEPT_HOOKS, managed?.hooks_auto_accept ?? own?.hooks_auto_accept].some(isYes) ||
    listOf(jsonFile(disk, beside(file, "shell-hooks-allowlist.json")).content.approvals).some(
      (each) => fieldAt(each, "event") === hook.event && fieldAt(each, "command") === command
    )
  const message = "You have not approved it yet. Start Hermes Agent in a terminal, and answer its question."
  return [...offByVariable(view, "HERMES_SAFE_MODE"), ...(isApproved ? [] : [{ effect: "waiting", message } as const])]
}
