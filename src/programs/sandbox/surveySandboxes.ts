import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import type { ProfileNotFound } from "../../domain/host/Profile.js"
import type { SandboxLocation } from "../../domain/policy/sandboxLocations.js"
import { sandboxLocations } from "../../domain/policy/sandboxLocations.js"
import type { SandboxRecord } from "../../domain/sandbox/SandboxRecord.js"
import type { Workspace } from "../../domain/sandbox/Workspace.js"
import { ownerInName } from "../../domain/sandbox/Workspace.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import type { Inventory } from "../../services/sandbox/Backends.js"
import { Backends } from "../../services/sandbox/Backends.js"
import { SandboxFiles } from "../../services/sandbox/SandboxFiles.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { withProfile } from "../profile/withProfile.js"

export interface Found {
  readonly record: SandboxRecord
  readonly held: boolean
  readonly inventory: Inventory
}

export interface ListingFault {
  readonly profile: string
  /** Absent when it is the profile that is broken. */
  readonly backend: string | undefined
  readonly message: string
  /** It is about a backend that the profile no longer uses, which may be gone for good. */
  readonly isFormer: boolean
}

/** A backend that was asked for an owner's sandboxes. There is no inventory if it did not answer. */
export interface BackendListing {
  readonly backend: string
  readonly owner: string
  readonly inventory: Inventory | undefined
}

export interface SandboxListing {
  readonly sandboxes: Array<Found>
  readonly workspaces: Array<Workspace>
  readonly troubles: Array<ListingFault>
  readonly visits: Array<BackendListing>
}

type Needs = Backends | SandboxFiles | Launch | Profiles | Scope.Scope

const visit = Effect.fnUntraced(function* (
  site: SandboxLocation,
  profile: string,
  all: boolean,
  survey: SandboxListing
): Effect.fn.Return<void, never, Needs> {
  const backends = yield* Backends
  const files = yield* SandboxFiles
  const { spec, owner, isCurrent, storage, neighbour } = site
  const { backend } = spec
  const report = ({ message }: { readonly message: string }): void =>
    void survey.troubles.push({ profile, backend, message, isFormer: !isCurrent })

  const paths = storage === undefined ? Either.right([]) : yield* Effect.either(files.workspacesBeside(storage))
  if (Either.isLeft(paths)) report(paths.left)
  for (const path of Either.getOrElse(paths, () => [])) {
    const its = path === storage ? owner : (ownerInName(path.slice(path.lastIndexOf("/") + 1)) ?? neighbour)
    if (all || its === owner) survey.workspaces.push({ backend, owner: its, path })
  }

  // No engine or vendor is asked on the mere chance that it has something.
  if (!isCurrent && !(yield* files.hasUsed(backend, owner))) return
  const answer = yield* backends.inventory(spec).pipe(
    Effect.flatMap((inventory) => Effect.map(inventory.list, (records) => ({ inventory, records }))),
    Effect.either
  )
  survey.visits.push({ backend, owner, inventory: Either.getOrUndefined(answer)?.inventory })
  if (Either.isLeft(answer)) return report(answer.left)
  const { inventory, records } = answer.right
  for (const record of records.filter((each) => all || each.owner === owner))
    survey.sandboxes.push({ record, inventory, held: yield* backends.isHeld(record) })
})

const visitProfile = Effect.fnUntraced(function* (
  all: boolean,
  survey: SandboxListing
): Effect.fn.Return<void, never, Needs | ProfileConfig | TerminalScope> {
  const { profile, resolution } = yield* ProfileConfig
  const policy = yield* Effect.either((yield* TerminalScope).policy)
  if (Either.isLeft(policy)) {
    survey.troubles.push({ profile: profile.name, backend: undefined, message: policy.left.message, isFormer: false })
    return
  }
  const { host } = yield* Launch
  const isLaunchProfile = profile.name === (yield* Profiles).launchProfile
  for (const site of sandboxLocations({ resolution: yield* resolution, profile, host, isLaunchProfile }))
    yield* visit(site, profile.name, all, survey)
})

/**
 * The launch profile's sandboxes and workspaces, or with `all` the whole installation's, those of deleted profiles too.
 * What cannot be reached is a trouble, and hides nothing else. The scope keeps the inventories open.
 */
export const surveySandboxes = Effect.fnUntraced(function* (
  all: boolean
): Effect.fn.Return<SandboxListing, ProfileNotFound, Needs> {
  const profiles = yield* Profiles
  const survey: SandboxListing = { sandboxes: [], workspaces: [], troubles: [], visits: [] }
  for (const name of all ? (yield* profiles.list).map((profile) => profile.name) : [profiles.launchProfile])
    yield* withProfile(name)(visitProfile(all, survey))
  return {
    sandboxes: Arr.dedupeWith(
      survey.sandboxes,
      ({ record: a }, { record: b }) => a.backend === b.backend && a.id === b.id
    ),
    workspaces: Arr.dedupeWith(survey.workspaces, (a, b) => a.path === b.path),
    troubles: Arr.dedupeWith(survey.troubles, (a, b) => a.profile === b.profile && a.message === b.message),
    visits: survey.visits
  }
})
