import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { WriteFailed } from "../../domain/config/errors.js"
import type { Hook } from "../../domain/hooks/Hook.js"
import type { Profile } from "../../domain/host/Profile.js"
import { changeJson, readJson } from "../os/jsonFile.js"

const pathOf = ({ directory }: Profile): string => `${directory}/shell-hooks-allowlist.json`

const entriesOf = (approvals: unknown): ReadonlyArray<unknown> => (Array.isArray(approvals) ? approvals : [])

const isFor = ({ event, command }: Hook, entry: unknown): boolean =>
  Predicate.isRecord(entry) && entry.event === event && entry.command === command

export const isListed = (profile: Profile, hook: Hook): boolean =>
  entriesOf(readJson(pathOf(profile))?.approvals).some((entry) => isFor(hook, entry))

export const list = (profile: Profile, hook: Hook): Effect.Effect<void, WriteFailed> =>
  changeJson(pathOf(profile), (old) => {
    const { event, command } = hook
    const added = { event, command, approved_at: new Date().toISOString(), script_mtime_at_approval: null }
    return Effect.succeed({
      ...old,
      approvals: [...entriesOf(old.approvals).filter((entry) => !isFor(hook, entry)), added]
    })
  })
