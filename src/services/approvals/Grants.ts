import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { SessionStart } from "../../domain/checkpoints/Survey.js"
import type { SkillGrants } from "../../domain/policy/grants.js"

export interface Noted {
  readonly start: SessionStart | undefined
}

/** What a session was given, apart for each profile: approved rules, and its skills' needs. They are never stored. */
export class Grants extends Context.Tag("hermes/Grants")<
  Grants,
  {
    readonly of: (session: string | symbol, profile: string) => Effect.Effect<ReadonlySet<string>>
    readonly add: (session: string | symbol, profile: string, rules: ReadonlyArray<string>) => Effect.Effect<void>
    /** The same object until more is added. */
    readonly ofSkills: (session: string | symbol, profile: string) => SkillGrants | undefined
    readonly addForSkill: (session: string | symbol, profile: string, grants: SkillGrants) => Effect.Effect<void>
    /** What was there at its first judged call. Absent before that call. */
    readonly startOf: (session: string | symbol, profile: string) => Noted | undefined
    /** Only the first note counts. */
    readonly noteStart: (session: string | symbol, profile: string, noted: Noted) => Effect.Effect<void>
    /** In one profile, or in all. */
    readonly end: (session: string | symbol, profile?: string) => Effect.Effect<void>
  }
>() {}
