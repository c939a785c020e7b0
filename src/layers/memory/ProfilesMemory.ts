import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { noProjects } from "../../domain/approvals/OwnRule.js"
import type { Decided } from "../../domain/audit/AuditEntry.js"
import { EditRefused, WriteFailed } from "../../domain/config/errors.js"
import type { Managed } from "../../domain/config/Managed.js"
import { defaultProfile, ProfileNotFound } from "../../domain/host/Profile.js"
import type { Texts } from "../../domain/policy/fromTexts.js"
import { inputFrom } from "../../domain/policy/fromTexts.js"
import { toPolicy } from "../../domain/policy/TerminalPolicy.js"
import type { PolicyInput } from "../../domain/terminal/PolicyInput.js"
import { Conversations } from "../../services/agent/Conversations.js"
import { AuditLog } from "../../services/audit/AuditLog.js"
import { SessionHistory } from "../../services/audit/SessionHistory.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import { CronStore } from "../../services/cron/CronStore.js"
import type { ProfileServices, Profiles } from "../../services/profile/Profiles.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { checkpointsNone } from "./CheckpointsNone.js"
import * as CronStoreMemory from "./CronStoreMemory.js"

const reason = "a profile in memory cannot be changed"

const servicesOf = (
  input: PolicyInput,
  record: (profile: string, decided: Decided) => void
): Context.Context<ProfileServices> => {
  const { profile, resolution } = input
  return Context.make(ProfileConfig, {
    profile,
    resolution: Effect.succeed(resolution),
    write: () => new EditRefused({ fault: "invalid", reason }),
    envIsExposed: Effect.succeed(false)
  }).pipe(
    Context.add(TerminalScope, {
      profile: profile.name,
      policy: toPolicy(input),
      projectsAt: () => Effect.succeed(noProjects),
      gatewayPids: Effect.succeed([])
    }),
    Context.add(SecretScope, {
      get: (name) => Effect.succeed(Option.fromNullable(resolution.variables.get(name)?.value)),
      redact: (text) => Effect.succeed(resolution.redact(text))
    }),
    Context.add(AuditLog, {
      record: (decided) =>
        Effect.as(
          Effect.sync(() => record(profile.name, decided)),
          () => Effect.void
        ),
      fault: Effect.succeed(undefined),
      read: Effect.succeed([]),
      follow: Effect.succeed(Effect.succeed([])),
      verify: Effect.succeed({ faults: [], entries: 0, unchained: 0, unfinished: 0, last: null, hasHead: false }),
      copies: () => Effect.succeed([])
    }),
    Context.add(Checkpoints, checkpointsNone),
    Context.add(CronStore, CronStoreMemory.make()),
    Context.add(Conversations, {
      list: () => Effect.succeed([]),
      ofChat: () => Effect.succeed(undefined),
      setChat: () => Effect.void,
      messages: () => Effect.succeed([]),
      exclusively: () => (turn) => turn,
      unlock: () => Effect.void,
      spent: (_, accounts) => Effect.succeed(accounts.map(() => 0)),
      spend: () => Effect.void,
      append: () => Effect.void,
      setYolo: () => Effect.void,
      undo: () => Effect.succeed(false),
      remove: () => Effect.void
    }),
    Context.add(SessionHistory, {
      locate: (db) => db ?? `${profile.directory}/state.db`,
      commands: () => Effect.succeed([])
    })
  )
}

export const make = (
  texts: Readonly<Record<string, Texts>>,
  managed: Managed,
  record: (profile: string, decided: Decided) => void
): Profiles["Type"] => {
  const inputs = new Map(
    Object.entries({ [defaultProfile]: {}, ...texts }).map(([name, each]) => [name, inputFrom(name, each, managed)])
  )
  const find = (name: string): Effect.Effect<PolicyInput, ProfileNotFound> =>
    Effect.mapError(Effect.fromNullable(inputs.get(name)), () => new ProfileNotFound({ profile: name }))
  const entered = new Map<PolicyInput, Context.Context<ProfileServices>>()
  const enter = (input: PolicyInput): Context.Context<ProfileServices> => {
    const services = entered.get(input) ?? servicesOf(input, record)
    entered.set(input, services)
    return services
  }
  const fixed = (): WriteFailed => new WriteFailed({ path: "memory", reason })
  return {
    launchProfile: defaultProfile,
    active: Effect.succeed(defaultProfile),
    list: Effect.succeed(Array.from(inputs.values(), ({ profile }) => profile)),
    find: (name) => Effect.map(find(name), ({ profile }) => profile),
    enter: (name) => Effect.map(find(name), enter),
    create: fixed,
    use: fixed,
    remove: fixed
  }
}
