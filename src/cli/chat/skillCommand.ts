/** The chat's `/skill`. */
import * as Effect from "effect/Effect"
import { hint } from "../../programs/profile/hint.js"
import { usableSkills } from "../../programs/skills/findSkills.js"
import { filesHint, loadSkill } from "../../programs/skills/loadSkill.js"
import { forModel } from "../../programs/tools/Tool.js"
import { columns } from "../core/output.js"
import type { Chat, ChatEffect } from "./ChatState.js"
import { oneLine, say } from "./ChatState.js"
import { converse } from "./converse.js"

const list: ChatEffect = Effect.gen(function* () {
  const rows = (yield* usableSkills).map(({ name, description }) => [name, oneLine(description, 80)])
  yield* say(columns(rows).join("\n") || (yield* hint("No skill is installed. Add one with `hermes skills install`.")))
})

export const skillCommand = (chat: Chat, argument: string): ChatEffect =>
  Effect.gen(function* () {
    const [, name, request = ""] = /^(\S+)\s*(.*)$/s.exec(argument) ?? []
    if (name === undefined) return yield* list
    const skill = yield* loadSkill(name)
    const notes = [...skill.notes, ...(skill.sandboxNote === undefined ? [] : [skill.sandboxNote])]
    for (const note of notes) yield* say(note, "yellow")
    const parts = [
      `Follow the skill '${skill.name}':`,
      yield* forModel(skill.text.trim()),
      ...(skill.linkedFiles.length > 0 ? [`${filesHint(skill)} They are: ${skill.linkedFiles.join(", ")}.`] : []),
      ...notes,
      ...(request === "" ? [] : [`My request: ${request}`])
    ]
    yield* converse(chat, parts.join("\n\n"))
  })
