import * as Effect from "effect/Effect"
import type { SkillGrants } from "../../domain/policy/grants.js"
import { addGrants } from "../../domain/policy/grants.js"
import type { Grants, Noted } from "../../services/approvals/Grants.js"

interface Held {
  readonly rules: ReadonlySet<string>
  readonly skills: SkillGrants | undefined
  readonly noted?: Noted
}

const none: Held = { rules: new Set(), skills: undefined }

export const make = (): Grants["Type"] => {
  const sessions = new Map<string | symbol, Map<string, Held>>()
  const held = (session: string | symbol, profile: string): Held => sessions.get(session)?.get(profile) ?? none
  const update = (session: string | symbol, profile: string, change: (old: Held) => Held): Effect.Effect<void> =>
    Effect.sync(() => {
      const profiles = sessions.get(session) ?? new Map<string, Held>()
      sessions.set(session, profiles.set(profile, change(held(session, profile))))
    })
  return {
    of: (session, profile) => Effect.sync(() => held(session, profile).rules),
    add: (session, profile, rules) =>
      update(session, profile, (old) => ({ ...old, rules: new Set([...old.rules, ...rules]) })),
    ofSkills: (session, profile) => held(session, profile).skills,
    addForSkill: (session, profile, grants) =>
      update(session, profile, (old) => ({ ...old, skills: addGrants(old.skills, grants) })),
    startOf: (session, profile) => held(session, profile).noted,
    noteStart: (session, profile, noted) => update(session, profile, (old) => ({ noted, ...old })),
    end: (session, profile) =>
      Effect.sync(() => {
        if (profile !== undefined) sessions.get(session)?.delete(profile)
        if (profile === undefined || sessions.get(session)?.size === 0) sessions.delete(session)
      })
  }
}
