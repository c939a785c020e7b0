import * as Effect from "effect/Effect"
import { packageFailed } from "../../domain/skills/errors.js"
import { needsOf } from "../../domain/skills/Skill.js"
import { printable } from "../../domain/text/printable.js"
import * as PackagesHost from "../../layers/skills/PackagesHost.js"
import { hint } from "../../programs/profile/hint.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import { allSkills } from "../../programs/skills/findSkills.js"
import type { SkillRequest } from "../../programs/skills/installSkill.js"
import { installSkill, removeSkill } from "../../programs/skills/installSkill.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { columns, complain, print, printJson } from "../core/output.js"

type Run = Effect.Effect<number, Explained, CliServices>

export const runList = (asJson: boolean): Run =>
  Effect.gen(function* () {
    const skills = yield* withProfile()(allSkills("chat"))
    const rows = skills.map(({ name, category, state, description }) => [
      name,
      category ?? "",
      state,
      description.slice(0, 80)
    ])
    yield* asJson
      ? printJson(
          skills.map((skill) => {
            const { name, category, state, description, directory } = skill
            return { name, category, state, description, directory, needs: needsOf(skill) }
          })
        )
      : print(
          columns(rows).join("\n") ||
            (yield* withProfile()(hint("No skill is installed. Add one with `hermes skills install`.")))
        )
    return 0
  })

export const runInstall = (request: SkillRequest): Run =>
  Effect.gen(function* () {
    const { skill, findings, directory } = yield* withProfile()(installSkill(request))
    for (const { severity, file, pattern } of findings) yield* complain(`${severity}: ${file}: ${pattern}`)
    if (directory === undefined) {
      const isDangerous = findings.some(({ severity }) => severity === "danger")
      const advice = isDangerous
        ? "--force does not overrule a danger."
        : "If you have read it and trust it, pass --force."
      return yield* packageFailed("refused", `The skill '${skill.name}' was not installed. ${advice}`)
    }
    const needs = needsOf(skill).join(", ")
    yield* print(
      printable(`Installed '${skill.name}' in ${directory}.${needs && ` A session that loads it gets: ${needs}.`}`)
    )
    return 0
  }).pipe(Effect.provide(PackagesHost.layer))

export const runRemove = (name: string): Run =>
  withProfile()(removeSkill(name)).pipe(
    Effect.flatMap(({ path }) => Effect.as(print(printable(`Removed the skill ${path}.`)), 0)),
    Effect.provide(PackagesHost.layer)
  )
