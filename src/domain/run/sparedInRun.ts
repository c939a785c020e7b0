/** Which findings need no question in a run, because its sandbox holds the harm and its checkpoint takes it back. */
import type { Finding } from "../approvals/analyse.js"
import { pathsOf } from "../shell/targets/Target.js"
import { isInside } from "../text/paths.js"

/** They run code, as any script may, or change a system that is read-only or the sandbox's own. */
const contained: RegExp =
  /^(code\.|download\.|process\.|disk\.|shell\.unknown-command$|permission\.(accounts|root-shell)$|system\.(?!remote-copy$))/

/** They change files, or git's local state. */
const reversible: RegExp =
  /^(delete\.(?!sync$|backups$)|git\.(reset-hard|discard|clean|delete-branch|rewrite)$|permission\.(world-writable|recursive)$)/

export interface RunCover {
  /** Whether a checkpoint holds the whole project. */
  readonly isSaved: boolean
  /** The host's paths that the settings make writable besides, and that no checkpoint holds. */
  readonly alsoWritable: ReadonlyArray<string>
  /** The agent's history, as the sandbox spells it. */
  readonly history: ReadonlyArray<string>
}

const overlaps = (path: string, place: string): boolean =>
  isInside(path, place) || isInside(place, path.replace(/\/[^/]*[*?[].*/s, "") || "/")

export const sparedInRun =
  ({ isSaved, alsoWritable, history }: RunCover) =>
  ({ rule, calls, targets }: Finding): "container" | "checkpoint" | undefined => {
    if (calls.some((call) => call?.remote)) return undefined
    if (contained.test(rule.id)) return "container"
    if (!isSaved || !reversible.test(rule.id)) return undefined
    const paths = targets && pathsOf(targets)
    const mayLoseMore =
      paths?.some((path) => [...alsoWritable, ...history].some((place) => overlaps(path, place))) ??
      alsoWritable.length > 0
    return mayLoseMore ? undefined : "checkpoint"
  }
